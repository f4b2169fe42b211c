/* Calls every collective on 4 ranks, with garbage for each argument that the standard ignores.
 * Prints each call's name and the bytes that this rank gave to it. */

#include "common.h"

enum {
    RANKS = 4,
    ROOT = 1,
    INT = sizeof(int)
};

#define NOTHING NULL, -7, MPI_DATATYPE_NULL

static int rank, out[64], in[64];
static const int rising[RANKS] = {1, 2, 3, 4}, offsets[RANKS] = {0, 8, 16, 24};

static void tell(const char *prefix, const char *name, const char *suffix, int bytes)
{
    printf("MPI_%s%s%s %d\n", prefix, name, suffix, bytes);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name, bytes, ...)                                                               \
    MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request);                                       \
    for (int again = 0; again < 2; again++) {                                                      \
        MPI_Start(&request);                                                                       \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                     \
        tell("", "Start", "", bytes);                                                              \
    }                                                                                              \
    MPI_Request_free(&request)
#else
#define PERSISTENT(...)
#endif

/* The blocking, non-blocking and persistent forms. */
#define EACH_FORM(name, lower, bytes, ...)                                                         \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        MPI_##name(__VA_ARGS__);                                                                   \
        tell("", #name, "", bytes);                                                                \
        MPI_I##lower(__VA_ARGS__, &request);                                                       \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                     \
        tell("I", #lower, "", bytes);                                                              \
        PERSISTENT(name, bytes, __VA_ARGS__);                                                      \
    } while (0)

static void rooted(void)
{
    const int mine = rising[rank];
    if (rank == ROOT) {
        EACH_FORM(Bcast, bcast, 5 * INT, out, 5, MPI_INT, ROOT, WORLD);
        EACH_FORM(Reduce, reduce, 3 * INT, MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, ROOT, WORLD);
        EACH_FORM(Gather, gather, 2 * INT, MPI_IN_PLACE, -7, MPI_DATATYPE_NULL, in, 2, MPI_INT,
                  ROOT, WORLD);
        EACH_FORM(Gatherv, gatherv, mine * INT, MPI_IN_PLACE, -7, MPI_DATATYPE_NULL, in, rising,
                  offsets, MPI_INT, ROOT, WORLD);
        EACH_FORM(Scatter, scatter, RANKS * 2 * INT, out, 2, MPI_INT, in, 2, MPI_INT, ROOT, WORLD);
        EACH_FORM(Scatterv, scatterv, 10 * INT, out, rising, offsets, MPI_INT, in, mine, MPI_INT,
                  ROOT, WORLD);
    } else {
        EACH_FORM(Bcast, bcast, 0, out, 5, MPI_INT, ROOT, WORLD);
        EACH_FORM(Reduce, reduce, 3 * INT, out, NULL, 3, MPI_INT, MPI_SUM, ROOT, WORLD);
        EACH_FORM(Gather, gather, 2 * INT, out, 2, MPI_INT, NOTHING, ROOT, WORLD);
        EACH_FORM(Gatherv, gatherv, mine * INT, out, mine, MPI_INT, NULL, NULL, NULL,
                  MPI_DATATYPE_NULL, ROOT, WORLD);
        EACH_FORM(Scatter, scatter, 0, NOTHING, in, 2, MPI_INT, ROOT, WORLD);
        EACH_FORM(Scatterv, scatterv, 0, NULL, NULL, NULL, MPI_DATATYPE_NULL, in, mine, MPI_INT,
                  ROOT, WORLD);
    }
}

static void unrooted(void)
{
    const int mine = rising[rank];
    const int all_mine[RANKS] = {mine, mine, mine, mine};
    const int ones[RANKS] = {1, 1, 1, 1};
    const int byte_offsets[RANKS] = {0, 32, 64, 96};
    const MPI_Datatype types[RANKS] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    const MPI_Datatype own_types[RANKS] = {types[rank], types[rank], types[rank], types[rank]};
    EACH_FORM(Barrier, barrier, 0, WORLD);
    EACH_FORM(Allreduce, allreduce, 6 * INT, MPI_IN_PLACE, in, 6, MPI_INT, MPI_MAX, WORLD);
    EACH_FORM(Scan, scan, 2 * INT, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Exscan, exscan, 3 * INT, out, in, 3, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Allgather, allgather, 3 * INT, MPI_IN_PLACE, -7, MPI_DATATYPE_NULL, in, 3, MPI_INT,
              WORLD);
    EACH_FORM(Allgatherv, allgatherv, mine * INT, out, mine, MPI_INT, in, rising, offsets, MPI_INT,
              WORLD);
    EACH_FORM(Alltoall, alltoall, RANKS * 2 * INT, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    EACH_FORM(Alltoallv, alltoallv, 10 * INT, out, rising, offsets, MPI_INT, in, all_mine, offsets,
              MPI_INT, WORLD);
    EACH_FORM(Alltoallw, alltoallw, 1 + 2 + 4 + 8, out, ones, byte_offsets, types, in, ones,
              byte_offsets, own_types, WORLD);
    EACH_FORM(Reduce_scatter, reduce_scatter, 10 * INT, out, in, rising, MPI_INT, MPI_SUM, WORLD);
    EACH_FORM(Reduce_scatter_block, reduce_scatter_block, RANKS * 2 * INT, out, in, 2, MPI_INT,
              MPI_SUM, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, ones, offsets, MPI_INT, WORLD);
    tell("", "Alltoallv", "", RANKS * INT);
#if MPI_VERSION >= 4
    const MPI_Count wide[RANKS] = {1, 2, 3, 4};
    MPI_Reduce_scatter_c(out, in, wide, MPI_INT, MPI_SUM, WORLD);
    tell("", "Reduce_scatter", "_c", 10 * INT);
#endif
}

/* The ends of a line have one neighbour, and the others two. */
static void neighbourly(void)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    const int left = rank > 0;
    const int right = rank < RANKS - 1;
    const int sent[2] = {1, 3};
    const int got[2] = {3, 1};
    const int twos[2] = {2, 2};
    const MPI_Aint places[2] = {0, 64};
    const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    EACH_FORM(Neighbor_allgather, neighbor_allgather, 2 * INT, out, 2, MPI_INT, in, 2, MPI_INT,
              line);
    EACH_FORM(Neighbor_allgatherv, neighbor_allgatherv, 2 * INT, out, 2, MPI_INT, in, twos, offsets,
              MPI_INT, line);
    EACH_FORM(Neighbor_alltoall, neighbor_alltoall, (left + right) * 2 * INT, out, 2, MPI_INT, in,
              2, MPI_INT, line);
    EACH_FORM(Neighbor_alltoallv, neighbor_alltoallv, (left + 3 * right) * INT, out, sent, offsets,
              MPI_INT, in, got, offsets, MPI_INT, line);
    EACH_FORM(Neighbor_alltoallw, neighbor_alltoallw, (left + 3 * right) * INT, out, sent, places,
              types, in, got, places, types, line);
    MPI_Comm_free(&line);
}

/* Rank 0 is the root, rank 1 its idle fellow, and ranks 2 and 3 are on the other side. */
static void across(void)
{
    MPI_Comm half;
    MPI_Comm inter;
    const int root = (int[]){MPI_ROOT, MPI_PROC_NULL, 0, 0}[rank];
    MPI_Comm_split(WORLD, rank / 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 2 : 0, 0, &inter);
    MPI_Bcast(out, 7, MPI_INT, root, inter);
    tell("", "Bcast", "", rank == 0 ? 7 * INT : 0);
    MPI_Reduce(out, in, 5, MPI_INT, MPI_SUM, root, inter);
    tell("", "Reduce", "", rank < 2 ? 0 : 5 * INT);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static char lines[1 << 16]; /* After MPICH has made it unbuffered, glibc would allocate none. */
    setvbuf(stdout, lines, _IOFBF, sizeof lines);
    rank = rank_in(WORLD);
    REQUIRE(size_of(WORLD) == RANKS);
    rooted();
    unrooted();
    neighbourly();
    across();
    MPI_Finalize();
    return 0;
}
