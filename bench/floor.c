/* The least that any tracer can do: read the counter twice, and store 16 bytes, for each call. */

#include <stdint.h>

#include "loops.h"

enum {
    SLOTS = 16384
};

static volatile struct {
    uint64_t enter, exit;
} ring[SLOTS];
static unsigned next;

/* loops.c sets these, so that they do not lead to the tool. */
#define BARE(name) __typeof__(MPI_##name) *bare_##name;
EACH_FUNCTION(BARE)

static inline uint64_t counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__powerpc64__)
    return __builtin_ppc_get_timebase();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

#define RETURN_TIMED(call)                                                                         \
    uint64_t enter = counter();                                                                    \
    int result = call;                                                                             \
    uint64_t exit = counter();                                                                     \
    ring[next % SLOTS].enter = enter;                                                              \
    ring[next++ % SLOTS].exit = exit;                                                              \
    return result

int floor_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    RETURN_TIMED(bare_Send(buf, count, datatype, dest, tag, comm));
}

int floor_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Status *status)
{
    RETURN_TIMED(bare_Recv(buf, count, datatype, source, tag, comm, status));
}

int floor_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    RETURN_TIMED(bare_Iprobe(source, tag, comm, flag, status));
}

int floor_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                    MPI_Comm comm)
{
    RETURN_TIMED(bare_Allreduce(sendbuf, recvbuf, count, datatype, op, comm));
}

int floor_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    RETURN_TIMED(bare_Irecv(buf, count, datatype, source, tag, comm, request));
}

int floor_Wait(MPI_Request *request, MPI_Status *status)
{
    RETURN_TIMED(bare_Wait(request, status));
}

int floor_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    RETURN_TIMED(bare_Isend(buf, count, datatype, dest, tag, comm, request));
}

int floor_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    RETURN_TIMED(bare_Waitall(count, requests, statuses));
}
