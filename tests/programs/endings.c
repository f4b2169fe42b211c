/* A job that ends badly. Usage: endings HOW one|all ROUNDS
 *
 * It works, and then waits for the file `end`: rank 1 outside MPI, and with `one` the others in a
 * receive. Those that are to end make some last calls first. */

#include <dlfcn.h>
#include <mpiprof.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"
#include "patience.h"

#ifndef LAST_CALLS
#define LAST_CALLS 1000
#endif

/* Linux's clock of the CPU time that its ticks have charged to the calling thread. */
#define CLOCK_THREAD_TICKS ((clockid_t)-4)

/* Samples are taken at ticks, which on crowded cores can miss a thread for long. Ending on one
 * keeps the time before apart from the time after. */
#define BURN_UNTIL_TICK()                                                                          \
    for (double ticked_ = seconds_on(CLOCK_THREAD_TICKS);                                          \
         seconds_on(CLOCK_THREAD_TICKS) == ticked_;)                                               \
    BURN(1e-4)

static __attribute__((noinline)) void simmer(void)
{
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    BURN(0.1);
    BURN_UNTIL_TICK();
    fprintf(stderr, "simmered %.6f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID) - start);
}

static void work(long rounds, int rank, int ranks)
{
    int token;
    MPI_Request request;
    mpiprof_begin("all");
    for (long i = 0; i < rounds; i++) {
        mpiprof_begin("round");
        MPI_Irecv(&token, 1, MPI_INT, rank, 1, WORLD, &request);
        MPI_Send(&rank, 1, MPI_INT, rank, 1, WORLD); /* the round's send */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        mpiprof_end("round");
    }
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % ranks, 2, &token, 1, MPI_INT, MPI_ANY_SOURCE, 2,
                 WORLD, MPI_STATUS_IGNORE);
    BURN_UNTIL_TICK();
    simmer();
    MPI_Allreduce(&rank, &token, 1, MPI_INT, MPI_SUM, WORLD);
}

static void by_abort(void)
{
    MPI_Abort(WORLD, 3);
}

static void by_crash(void)
{
    static int *volatile nowhere;
    *nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference): the crash.
}

static void by_term(void)
{
    kill(getpid(), SIGTERM);
    pause();
}

static void by_kill(void)
{
    kill(getpid(), SIGKILL);
}

static void by_exit(void)
{
    exit(0);
}

static void abort_in_handler(int signal)
{
    MPI_Abort(WORLD, signal); // NOLINT(bugprone-signal-handler,cert-sig30-c): programs do.
}

static void by_handler(void)
{
    signal(SIGSEGV, abort_in_handler);
    by_crash();
}

static void by_finalize(void)
{
    mpiprof_end("all");
    MPI_Finalize();
    exit(0);
}

/* The signals that have a handler or are ignored. */
static void print_handled(void)
{
    printf("handled");
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        Dl_info owner = {""};
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            (dladdr((void *)action.sa_handler, &owner) || action.sa_handler == SIG_IGN))
            printf(" %d:%s", number, basename(owner.dli_fname));
    }
    printf("\n");
}

static void do_nothing(int signal)
{
    (void)signal;
}

int main(int argc, char **argv)
{
    static const struct scenario endings[] = {
        {"abort", by_abort}, {"crash", by_crash},     {"term", by_term},         {"kill", by_kill},
        {"exit", by_exit},   {"handler", by_handler}, {"finalize", by_finalize}, {0},
    };
    REQUIRE(argc == 4);
    const int all = strcmp(argv[2], "all") == 0;
    for (int number = 1; getenv("HANDLE_SIGNALS") && number < SIGRTMIN; number++)
        if (number != SIGSEGV)
            signal(number, do_nothing);
    MPI_Init(&argc, &argv);
    const int rank = rank_in(WORLD);
    const int ranks = size_of(WORLD);
    work(strtol(argv[3], NULL, 10), rank, ranks);
    if (rank == 0)
        print_handled();
    fflush(stdout);
    wait_gently();
    if (!all && rank != 1)
        MPI_Recv(NULL, 0, MPI_INT, 1, 77, WORLD, MPI_STATUS_IGNORE); /* the last receive */
    wait_for_file("end");
    for (int i = 0; i < LAST_CALLS; i++)
        MPI_Query_thread(&(int){0});
    if (all)
        MPI_Barrier(WORLD);
    play(endings, argv[1]);
    return EXIT_FAILURE;
}
