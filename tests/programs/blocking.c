/* Makes one of two ranks late to each call that can block, and then the other. Each step is a
 * region, and each rank writes to a file when it began and ended it. */

#include <mpiprof.h>

#include "common.h"

#define DELAY_S 0.02
#define LARGE (1 << 18)
#define INFO MPI_INFO_NULL
#define STATUS MPI_STATUS_IGNORE

static int rank, other, late, is_late;
static int in[2 * LARGE], out[2 * LARGE];
static const int ones[] = {1, 1}, places[] = {0, 1};
static const MPI_Aint offsets[] = {0, sizeof(int)};
static MPI_Request request;
static char step[64];
static double begun;

static void begin(const char *name)
{
    snprintf(step, sizeof step, "%s/%d", name, late);
    MPI_Barrier(WORLD);
    if (is_late)
        rest(DELAY_S);
    mpiprof_begin(step);
    begun = now();
}

static void end(void)
{
    const double ended = now();
    mpiprof_end(step);
    printf("%s/%d %.6f %.6f\n", step, rank, begun, ended);
}

/* The early rank waits only from here on. */
static void started(void)
{
    begun = is_late ? begun : now();
}

#define STEP(name, ...) (begin(name), __VA_ARGS__, end())
#define BOTH(call, ...) STEP(#call, MPI_##call(__VA_ARGS__))
#define WAITED(call, ...)                                                                          \
    STEP(#call, MPI_##call(__VA_ARGS__, &request), started(), MPI_Wait(&request, STATUS))
#define EARLY(name, early, then) STEP(name, is_late ? (void)(then) : (void)(early))

static int send_large(void)
{
    return MPI_Send(out, LARGE, MPI_INT, other, 0, WORLD);
}

static int receive_large(void)
{
    return MPI_Recv(in, LARGE, MPI_INT, other, 0, WORLD, STATUS);
}

static int post(void)
{
    return MPI_Irecv(in, LARGE, MPI_INT, other, 0, WORLD, &request);
}

static void completions(void)
{
    int index;
    int count;
    EARLY("Wait", (post(), started(), MPI_Wait(&request, STATUS)), send_large());
    EARLY("Waitall", (post(), started(), MPI_Waitall(1, &request, &(MPI_Status){0})), send_large());
    EARLY("Waitany", (post(), started(), MPI_Waitany(1, &request, &index, STATUS)), send_large());
    EARLY("Waitsome",
          (post(), started(), MPI_Waitsome(1, &request, &count, &index, &(MPI_Status){0})),
          send_large());
}

static void buffered_sends(void)
{
    static char pool[sizeof out + MPI_BSEND_OVERHEAD];
    void *address;
    int size;
    MPI_Buffer_attach(pool, sizeof pool);
    EARLY("Bsend", MPI_Bsend(out, LARGE, MPI_INT, other, 0, WORLD), receive_large());
    MPI_Buffer_detach(&address, &size);
    if (!is_late) {
        MPI_Buffer_attach(pool, sizeof pool);
        MPI_Bsend(out, LARGE, MPI_INT, other, 0, WORLD);
    }
    EARLY("Buffer_detach", MPI_Buffer_detach(&address, &size), receive_large());
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
#define DRAINED(call, ...)                                                                         \
    (is_late ? 0 : MPI_Bsend(out, LARGE, MPI_INT, other, 0, WORLD),                                \
     EARLY(#call, MPI_##call(__VA_ARGS__), receive_large()))
    MPI_Buffer_attach(pool, sizeof pool);
    DRAINED(Buffer_flush, );
    MPI_Buffer_detach(&address, &size);
    MPI_Comm_attach_buffer(WORLD, pool, sizeof pool);
    DRAINED(Comm_flush_buffer, WORLD);
    DRAINED(Comm_detach_buffer, WORLD, &address, &size);
    if (is_late)
        MPI_Comm_detach_buffer(WORLD, &address, &size);
#endif
}

static void messages(void)
{
    MPI_Message message;
    EARLY("Send", send_large(), receive_large());
    EARLY("Ssend", MPI_Ssend(out, 1, MPI_INT, other, 0, WORLD), receive_large());
    EARLY("Recv", receive_large(), send_large());
    EARLY("Probe", (MPI_Probe(other, 0, WORLD, STATUS), receive_large()), send_large());
    EARLY("Mprobe",
          (MPI_Mprobe(other, 0, WORLD, &message, STATUS),
           MPI_Mrecv(in, LARGE, MPI_INT, &message, STATUS)),
          send_large());
    if (is_late)
        MPI_Isend(out, LARGE, MPI_INT, other, 0, WORLD, &request);
    else
        MPI_Mprobe(other, 0, WORLD, &message, STATUS);
    EARLY("Mrecv", MPI_Mrecv(in, LARGE, MPI_INT, &message, STATUS), MPI_Wait(&request, STATUS));
    if (is_late)
        post();
    EARLY("Rsend", MPI_Rsend(out, LARGE, MPI_INT, other, 0, WORLD), MPI_Wait(&request, STATUS));
    BOTH(Sendrecv, out, 1, MPI_INT, other, 0, in, 1, MPI_INT, other, 0, WORLD, STATUS);
    BOTH(Sendrecv_replace, in, 1, MPI_INT, other, 0, other, 0, WORLD, STATUS);
    completions();
    buffered_sends();
}

/* The blocking form, and the non-blocking one with a wait. */
#define COLLECTIVE(call, posting, ...) (BOTH(call, __VA_ARGS__), WAITED(posting, __VA_ARGS__))

static void collectives(void)
{
    const int large[] = {LARGE, LARGE};
    const int apart[] = {0, LARGE};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    const int bytes[] = {0, sizeof(int)};
    COLLECTIVE(Barrier, Ibarrier, WORLD);
    COLLECTIVE(Bcast, Ibcast, in, LARGE, MPI_INT, 0, WORLD);
    COLLECTIVE(Scatter, Iscatter, out, LARGE, MPI_INT, in, LARGE, MPI_INT, 0, WORLD);
    COLLECTIVE(Scatterv, Iscatterv, out, large, apart, MPI_INT, in, LARGE, MPI_INT, 0, WORLD);
    COLLECTIVE(Reduce, Ireduce, out, in, LARGE, MPI_INT, MPI_SUM, 0, WORLD);
    COLLECTIVE(Gather, Igather, out, LARGE, MPI_INT, in, LARGE, MPI_INT, 0, WORLD);
    COLLECTIVE(Gatherv, Igatherv, out, LARGE, MPI_INT, in, large, apart, MPI_INT, 0, WORLD);
    COLLECTIVE(Allreduce, Iallreduce, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Allgather, Iallgather, out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    COLLECTIVE(Allgatherv, Iallgatherv, out, 1, MPI_INT, in, ones, places, MPI_INT, WORLD);
    COLLECTIVE(Alltoall, Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    COLLECTIVE(Alltoallv, Ialltoallv, out, ones, places, MPI_INT, in, ones, places, MPI_INT, WORLD);
    COLLECTIVE(Alltoallw, Ialltoallw, out, ones, bytes, types, in, ones, bytes, types, WORLD);
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, out, in, ones, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Scan, Iscan, out, in, LARGE / 8, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Exscan, Iexscan, out, in, LARGE / 8, MPI_INT, MPI_SUM, WORLD);
}

static void neighbourhoods(void)
{
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Comm pair;
    BOTH(Dist_graph_create_adjacent, WORLD, 1, &other, ones, 1, &other, ones, INFO, 0, &pair);
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, out, 1, MPI_INT, in, 1, MPI_INT, pair);
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, out, 1, MPI_INT, in, ones, places,
               MPI_INT, pair);
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, out, 1, MPI_INT, in, 1, MPI_INT, pair);
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, out, ones, places, MPI_INT, in, ones,
               places, MPI_INT, pair);
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, out, ones, offsets, types, in, ones,
               offsets, types, pair);
}

static void communicators(void)
{
    MPI_Comm made;
    MPI_Comm alone;
    MPI_Group all;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Comm_group(WORLD, &all);
    BOTH(Comm_dup, WORLD, &made);
    BOTH(Comm_set_info, made, info);
    BOTH(Comm_free, &made);
    BOTH(Comm_dup_with_info, WORLD, info, &made);
    BOTH(Comm_disconnect, &made);
    WAITED(Comm_idup, WORLD, &made);
    BOTH(Comm_create, WORLD, all, &made);
    BOTH(Comm_create_group, WORLD, all, 0, &made);
    BOTH(Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, 0, INFO, &made);
    BOTH(Comm_split, WORLD, rank, 0, &alone);
    BOTH(Intercomm_create, alone, 0, WORLD, other, 1, &made);
    BOTH(Intercomm_merge, made, rank, &alone);
    BOTH(Cart_create, WORLD, 1, (int[]){2}, ones, 0, &made);
    BOTH(Cart_sub, made, ones, &alone);
    BOTH(Graph_create, WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &made);
    BOTH(Dist_graph_create, WORLD, 1, &rank, ones, &other, ones, INFO, 0, &made);
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    BOTH(Comm_create_from_group, all, "all", INFO, MPI_ERRORS_ARE_FATAL, &made);
    MPI_Group own;
    MPI_Group theirs;
    MPI_Group_incl(all, 1, &rank, &own);
    MPI_Group_incl(all, 1, &other, &theirs);
    BOTH(Intercomm_create_from_groups, own, 0, theirs, 0, "two", INFO, MPI_ERRORS_ARE_FATAL, &made);
#endif
}

static int reach(MPI_Win window)
{
    MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    return MPI_Get(in, 1, MPI_INT, other, 1, 1, MPI_INT, window);
}

/* The late rank's next call is the barrier of the next step, or of this one's end. */
#define PASSIVE(name, ...) (EARLY(name, (__VA_ARGS__), 0), MPI_Barrier(WORLD))

static void passive_target(MPI_Win window)
{
    PASSIVE("Win_lock", MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window));
    PASSIVE("Win_flush", reach(window), started(), MPI_Win_flush(other, window));
    PASSIVE("Win_flush_local", reach(window), started(), MPI_Win_flush_local(other, window));
    PASSIVE("Win_unlock", reach(window), started(), MPI_Win_unlock(other, window));
    PASSIVE("Win_lock_all", MPI_Win_lock_all(0, window));
    PASSIVE("Win_flush_all", reach(window), started(), MPI_Win_flush_all(window));
    PASSIVE("Win_flush_local_all", reach(window), started(), MPI_Win_flush_local_all(window));
    PASSIVE("Rget", MPI_Rget(in, 1, MPI_INT, other, 1, 1, MPI_INT, window, &request),
            MPI_Wait(&request, STATUS));
    PASSIVE("Win_unlock_all", reach(window), started(), MPI_Win_unlock_all(window));
}

static void windows(void)
{
    static int exposed[2];
    int *memory;
    MPI_Win window;
    MPI_Group all;
    MPI_Group peer;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &other, &peer);
    BOTH(Win_allocate, 8, 4, INFO, WORLD, &memory, &window);
    BOTH(Win_free, &window);
    BOTH(Win_allocate_shared, 8, 4, INFO, WORLD, &memory, &window);
    MPI_Win_free(&window);
    BOTH(Win_create_dynamic, INFO, WORLD, &window);
    MPI_Win_free(&window);
    BOTH(Win_create, exposed, 8, 4, INFO, WORLD, &window);
    BOTH(Win_set_info, window, info);
    passive_target(window);
    EARLY("Win_start", MPI_Win_start(peer, 0, window), MPI_Win_post(peer, 0, window));
    EARLY("Win_complete", (reach(window), MPI_Win_complete(window)), MPI_Win_wait(window));
    if (!is_late)
        MPI_Win_post(peer, 0, window);
    EARLY("Win_wait", MPI_Win_wait(window),
          (MPI_Win_start(peer, 0, window), reach(window), MPI_Win_complete(window)));
    BOTH(Win_fence, 0, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window);
}

#define TRANSFERS(verb, posting, buffer)                                                           \
    (BOTH(File_##verb##_all, file, buffer, 1, MPI_INT, STATUS),                                    \
     BOTH(File_##verb##_at_all, file, rank, buffer, 1, MPI_INT, STATUS),                           \
     BOTH(File_##verb##_ordered, file, buffer, 1, MPI_INT, STATUS),                                \
     WAITED(File_##posting##_all, file, buffer, 1, MPI_INT),                                       \
     WAITED(File_##posting##_at_all, file, rank, buffer, 1, MPI_INT),                              \
     BOTH(File_##verb##_all_begin, file, buffer, 1, MPI_INT),                                      \
     BOTH(File_##verb##_all_end, file, buffer, STATUS),                                            \
     BOTH(File_##verb##_at_all_begin, file, rank, buffer, 1, MPI_INT),                             \
     BOTH(File_##verb##_at_all_end, file, buffer, STATUS),                                         \
     BOTH(File_##verb##_ordered_begin, file, buffer, 1, MPI_INT),                                  \
     BOTH(File_##verb##_ordered_end, file, buffer, STATUS))

static void files(void)
{
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    BOTH(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, INFO, &file);
    BOTH(File_set_size, file, 256);
    BOTH(File_preallocate, file, 512);
    BOTH(File_set_atomicity, file, 0);
    BOTH(File_set_info, file, info);
    BOTH(File_set_view, file, 0, MPI_INT, MPI_INT, "native", INFO);
    TRANSFERS(write, iwrite, out);
    BOTH(File_seek_shared, file, 0, MPI_SEEK_SET);
    TRANSFERS(read, iread, in);
    BOTH(File_sync, file);
    BOTH(File_close, &file);
}

static int meet(MPI_Comm communicator, int key, void *value, void *context)
{
    (void)communicator, (void)key, (void)value, (void)context;
    REQUIRE(MPI_Barrier(WORLD) == MPI_SUCCESS);
    return MPI_SUCCESS;
}

static void callback(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, NULL);
    BOTH(Comm_delete_attr, WORLD, key);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    REQUIRE(freopen(rank ? "timers.1" : "timers.0", "w", stdout));
    other = 1 - rank;
    for (late = 0; late < 2; late++) {
        is_late = rank == late;
        messages();
        collectives();
        neighbourhoods();
        communicators();
        windows();
        files();
        callback();
    }
    return MPI_Finalize();
}
