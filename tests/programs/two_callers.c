/* For two ranks. Two callers share a helper: rank 0 is late in the first, and rank 1 in the second.
 */
#include <mpi.h>
#include <mpiprof.h>

#define STEPS 10
#define BLOCK 1000
#define APART __attribute__((noinline, noclone)) // NOLINT(*-unknown-attributes)

static volatile double sink;

APART static void helper(double seconds)
{
    const long turns = (long)(seconds * 3e8);
    for (long i = 0; i < turns; i++) /* hot loop */
        sink += 1;                   /* hot body */
}

APART static void assemble(int rank)
{
    helper(rank == 0 ? 0.02 : 0); /* assemble's call */
    MPI_Barrier(MPI_COMM_WORLD);  /* assemble's wait */
    sink += 1;
}

APART static void solve(int is_last, MPI_Comm communicator)
{
    static char sent[2 * BLOCK], received[2 * BLOCK];
    helper(is_last ? 0.01 : 0);
    MPI_Alltoall(sent, BLOCK, MPI_CHAR, received, BLOCK, MPI_CHAR, communicator);
    sink += 1;
}

int main(int count, char **arguments)
{
    int rank;
    char byte = 0;
    MPI_Comm first, second;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &first);  /* first copy */
    MPI_Comm_dup(MPI_COMM_WORLD, &second); /* second copy */
    for (int step = 0; step < STEPS; step++) {
        mpiprof_begin("early");
        assemble(rank);
        mpiprof_end("early");
    }
    for (int step = 0; step < STEPS; step++) {
        mpiprof_begin("late");
        solve(rank == 1, first);
        MPI_Sendrecv_replace(&byte, 1, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, second,
                             MPI_STATUS_IGNORE);
        mpiprof_end("late");
    }
    MPI_Finalize();
    return 0;
}
