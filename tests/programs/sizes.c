/* Makes collectives of random kinds, sizes and forms on 4 ranks, from a seed. For each it knows how
 * many ints go from any rank to any other, and each rank writes the bytes that leave and reach it
 * to a file that is named after the rank. */

#include <stdbool.h>

#include "common.h"

enum {
    RANKS = 4,
    ROOM = 8
};

enum kind {
    BCAST,
    SCATTER,
    SCATTERV,
    REDUCE,
    GATHER,
    GATHERV,
    ALLREDUCE,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    FIRST_WITHIN_GROUP,
    REDUCE_SCATTER = FIRST_WITHIN_GROUP,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLTOALLV,
    KINDS
};

/* Ranks are those of the world. Between groups, rank 0 is alone on its side. */
static struct {
    enum kind kind;
    bool across, in_place;
    int form, root;
    int any[RANKS][RANKS];
} plan;

static int rank, out[RANKS * ROOM], in[RANKS * ROOM];
static MPI_Comm inter, graph;
static FILE *expected;

static int below(int limit)
{
    return (int)(lrand48() % limit);
}

static int side_of(int member)
{
    return plan.across && member > 0;
}

static bool are_peers(int one, int other)
{
    return !plan.across || side_of(one) != side_of(other);
}

static int ints_between(int from, int to)
{
    const int same = plan.any[0][0];
    if (!are_peers(from, to))
        return 0;
    switch (plan.kind) {
    case BCAST:
    case SCATTER:
        return from == plan.root ? same : 0;
    case SCATTERV:
        return from == plan.root ? plan.any[0][to] : 0;
    case REDUCE:
    case GATHER:
        return to == plan.root ? same : 0;
    case GATHERV:
        return to == plan.root ? plan.any[0][from] : 0;
    case ALLGATHER:
    case ALLTOALL:
        return plan.any[0][side_of(from)];
    case ALLGATHERV:
        return plan.any[0][from];
    case ALLTOALLV:
    case ALLTOALLW:
        return plan.in_place && from > to ? plan.any[to][from] : plan.any[from][to];
    case REDUCE_SCATTER:
        return plan.any[0][to];
    case SCAN:
        return from <= to ? same : 0;
    case EXSCAN:
    case NEIGHBOR_ALLGATHER:
        return from < to ? same : 0;
    case NEIGHBOR_ALLTOALLV:
        return from < to ? plan.any[from][to] : 0;
    default:
        return same;
    }
}

#define TRANSIENT(name, lower, ...)                                                                \
    (plan.form ? MPI_I##lower(__VA_ARGS__, request) : MPI_##name(__VA_ARGS__))

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define CALL(name, lower, ...)                                                                     \
    (plan.form < 2 ? TRANSIENT(name, lower, __VA_ARGS__)                                           \
                   : (MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, request), MPI_Start(request)))
#else
#define CALL TRANSIENT
#endif

/* `to` and `from` have the ints for and from each peer. */
static int start_rooted(const int *to, const int *from, const int *places, MPI_Request *request)
{
    MPI_Comm group = plan.across ? inter : WORLD;
    const int same = plan.any[0][0];
    const int mine = plan.any[0][rank];
    const bool stays = plan.in_place && rank == plan.root;
    const void *source = stays ? MPI_IN_PLACE : out;
    void *target = stays ? MPI_IN_PLACE : in;
    int root = plan.root - side_of(plan.root);
    if (!are_peers(rank, plan.root))
        root = rank == plan.root ? MPI_ROOT : MPI_PROC_NULL;
    switch (plan.kind) {
    case BCAST:
        return CALL(Bcast, bcast, in, same, MPI_INT, root, group);
    case SCATTER:
        return CALL(Scatter, scatter, out, same, MPI_INT, target, same, MPI_INT, root, group);
    case SCATTERV:
        return CALL(Scatterv, scatterv, out, to, places, MPI_INT, target, mine, MPI_INT, root,
                    group);
    case REDUCE:
        return CALL(Reduce, reduce, source, in, same, MPI_INT, MPI_MAX, root, group);
    case GATHER:
        return CALL(Gather, gather, source, same, MPI_INT, in, same, MPI_INT, root, group);
    default:
        return CALL(Gatherv, gatherv, source, mine, MPI_INT, in, from, places, MPI_INT, root,
                    group);
    }
}

static int start(const int *to, const int *from, MPI_Request *request)
{
    static const int places[RANKS] = {0, ROOM, 2 * ROOM, 3 * ROOM};
    static const int bytes[RANKS] = {0, 4 * ROOM, 8 * ROOM, 12 * ROOM};
    static MPI_Datatype types[RANKS];
    for (int i = 0; i < RANKS; i++)
        types[i] = MPI_INT;
    MPI_Comm group = plan.across ? inter : WORLD;
    const int same = plan.any[0][0];
    const void *source = plan.in_place ? MPI_IN_PLACE : out;
    switch (plan.kind) {
    case ALLREDUCE:
        return CALL(Allreduce, allreduce, source, in, same, MPI_INT, MPI_MAX, group);
    case ALLGATHER:
        return CALL(Allgather, allgather, source, *to, MPI_INT, in, *from, MPI_INT, group);
    case ALLGATHERV:
        return CALL(Allgatherv, allgatherv, source, *to, MPI_INT, in, from, places, MPI_INT, group);
    case ALLTOALL:
        return CALL(Alltoall, alltoall, source, *to, MPI_INT, in, *from, MPI_INT, group);
    case ALLTOALLV:
        return CALL(Alltoallv, alltoallv, source, to, places, MPI_INT, in, from, places, MPI_INT,
                    group);
    case ALLTOALLW:
        return CALL(Alltoallw, alltoallw, source, to, bytes, types, in, from, bytes, types, group);
    case REDUCE_SCATTER:
        return CALL(Reduce_scatter, reduce_scatter, source, in, to, MPI_INT, MPI_MAX, group);
    case REDUCE_SCATTER_BLOCK:
        return CALL(Reduce_scatter_block, reduce_scatter_block, source, in, same, MPI_INT, MPI_MAX,
                    group);
    case SCAN:
        return CALL(Scan, scan, source, in, same, MPI_INT, MPI_MAX, group);
    case EXSCAN:
        return CALL(Exscan, exscan, source, in, same, MPI_INT, MPI_MAX, group);
    case NEIGHBOR_ALLGATHER:
        return CALL(Neighbor_allgather, neighbor_allgather, out, same, MPI_INT, in, same, MPI_INT,
                    graph);
    case NEIGHBOR_ALLTOALLV:
        return CALL(Neighbor_alltoallv, neighbor_alltoallv, out, to + rank + 1, places, MPI_INT, in,
                    from, places, MPI_INT, graph);
    default:
        return start_rooted(to, from, places, request);
    }
}

static void make_plan(void)
{
    plan.kind = (enum kind)below(KINDS);
    plan.across = plan.kind < FIRST_WITHIN_GROUP && below(3) == 0;
    plan.in_place = !plan.across && plan.kind != BCAST && below(2);
    plan.form = below(3);
    plan.root = below(RANKS);
    for (int i = 0; i < RANKS * RANKS; i++)
        plan.any[i / RANKS][i % RANKS] = 1 + below(i ? ROOM : 2);
}

static void carry_out(void)
{
    int to[RANKS] = {0};
    int from[RANKS] = {0};
    size_t sent = 0;
    size_t received = 0;
    for (int peer = 0, index = 0; peer < RANKS; index += are_peers(rank, peer++)) {
        to[index] = ints_between(rank, peer);
        from[index] = ints_between(peer, rank);
        if (peer != rank || !plan.in_place) {
            sent += (size_t)to[index] * sizeof(int);
            received += (size_t)from[index] * sizeof(int);
        }
    }
    MPI_Request request = MPI_REQUEST_NULL;
    start(to, from, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    fprintf(expected, "%zu %zu\n", sent, received);
}

int main(int argc, char **argv)
{
    static const int all[RANKS + 1] = {0, 1, 2, 3};
    MPI_Comm side;
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    expected = fopen((char[]){(char)('0' + rank), '\0'}, "w");
    REQUIRE(expected && argc == 3 && size_of(WORLD) == RANKS);
    MPI_Comm_split(WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : 1, 0, &inter);
    MPI_Dist_graph_create_adjacent(WORLD, rank, all, all, RANKS - 1 - rank, all + rank + 1, all,
                                   MPI_INFO_NULL, 0, &graph);
    srand48(strtol(argv[1], NULL, 10));
    for (long left = strtol(argv[2], NULL, 10); left; left--) {
        make_plan();
        carry_out();
    }
    REQUIRE(fclose(expected) == 0);
    MPI_Finalize();
    return 0;
}
