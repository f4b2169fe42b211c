/* Spends CPU time under a known chain of callers, in frames of each shape that an unwinder meets.
 * Then rank 1 waits for rank 0, in `meet`. */

#include <mpi.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((weak)) /* So neither inlined nor cloned. */
#define ROUNDS 2000000

static volatile long sink;

KEPT void leaf(long rounds)
{
    while (rounds--)
        sink++;
}

/* The same loop without unwind tables, like a kernel of a BLAS. */
void bare_leaf(long rounds);
__asm__(".pushsection .text\n .balign 16\n .globl bare_leaf\n .type bare_leaf, %function\n"
        "bare_leaf:\n"
#if defined(__aarch64__)
        "sub sp, sp, 64\n 1: subs x0, x0, 1\n b.ne 1b\n add sp, sp, 64\n ret\n"
#elif defined(__powerpc64__)
        "mtctr 3\n 1: bdnz 1b\n blr\n"
#else
        "1: dec %rdi\n jnz 1b\n ret\n"
#endif
        ".size bare_leaf, . - bare_leaf\n .popsection");

KEPT void repeat(void (*work)(long))
{
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
        work(ROUNDS);
}

KEPT void variable_frame(int size, void (*work)(long))
{
    volatile char room[size];
    room[0] = 1;
    repeat(work);
    sink += room[0];
}

KEPT void large_frame(void (*work)(long))
{
    volatile char room[100000];
    room[0] = 100;
    variable_frame(room[0], work);
    sink += room[0];
}

KEPT void meet(int rank)
{
    int word = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        usleep(200000);
        MPI_Send(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    sink++;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    large_frame(leaf);
    large_frame(bare_leaf);
    meet(rank);
    MPI_Finalize();
    return 0;
}
