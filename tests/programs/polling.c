/* Rank 1 polls in several ways while rank 0 works, and prints how long it only waited. */

#include <pthread.h>
#include <sched.h>

#include "common.h"

#define ROUNDS 4
#define WORK_S 0.1

static int rank;
static int amount;
static double waited_s;

__attribute__((noinline)) static void work(double seconds)
{
    BURN(seconds);
}

__attribute__((noinline)) static void compute(int steps)
{
    for (volatile double sum = 1; steps > 0; steps--)
        sum = sum * 1.0000001 + 1e-9;
}

static void spin_wait_hints(int count)
{
    while (count--)
#if defined(__x86_64__)
        __asm__ volatile("pause");
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#else
        sched_yield();
#endif
}

static void watch_the_clock(int ns)
{
    for (const double end = now() + 1e-9 * ns; now() < end;)
        continue;
}

static void await_messages(void (*pass_time)(int))
{
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0) {
            work(WORK_S);
            MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
            continue;
        }
        const double start = now();
        MPI_Request request;
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
        for (int done; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
            pass_time(amount);
        waited_s += now() - start;
    }
}

static void pausing(void)
{
    await_messages(spin_wait_hints);
}

static void timing(void)
{
    await_messages(watch_the_clock);
}

static void delaying(void)
{
    await_messages(compute);
}

/* Both ranks have a fixed amount of work, with tests in it. Rank 0 has a little less. */
static void overlapping(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, &request);
    for (int piece = 0, done; piece < (rank ? 60000000 : 50000000) / (amount + 10); piece++) {
        compute(amount);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, WORLD);
    const double start = now();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    waited_s = now() - start;
}

static int fetch_flag(MPI_Win window, const int *own)
{
    int value;
    (void)own;
    MPI_Fetch_and_op(NULL, &value, MPI_INT, 1, 0, MPI_NO_OP, window);
    MPI_Win_flush(1, window);
    return value;
}

static int look_at_flag(MPI_Win window, const int *own)
{
    MPI_Win_sync(window);
    return *(const volatile int *)own;
}

/* Between two spins, rank 1 has `amount` milliseconds of work. */
static void await_flags(int (*read_flag)(MPI_Win, const int *))
{
    int *own;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *own, sizeof *own, MPI_INFO_NULL, WORLD, &own, &window);
    *own = 0;
    MPI_Win_lock_all(0, window);
    MPI_Barrier(WORLD);
    for (int round = 1; round <= ROUNDS; round++) {
        work(rank ? 1e-3 * amount : WORK_S);
        const double start = now();
        if (rank == 0) {
            MPI_Accumulate(&round, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, window);
            MPI_Win_flush(1, window);
        }
        while (rank == 1 && read_flag(window, own) < round)
            continue;
        waited_s += now() - start;
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void fetching(void)
{
    await_flags(fetch_flag);
}

static void looking(void)
{
    await_flags(look_at_flag);
}

/* The work itself is to watch the clock, and rank 0 has more of it. */
static void clocking(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        watch_the_clock(rank ? amount : 4 * amount);
        MPI_Barrier(WORLD);
    }
}

static void *stand_by(void *unused)
{
    for (int found = 0; !found; rest(1e-3))
        MPI_Iprobe(0, 1, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* Beside a control thread on each rank, rank 1 has half of rank 0's work. */
static void listening(void)
{
    pthread_t listener;
    REQUIRE(pthread_create(&listener, NULL, stand_by, NULL) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        work(WORK_S / (rank + 1));
        const double start = now();
        MPI_Barrier(WORLD);
        waited_s += now() - start;
    }
    for (int to = 0; rank == 0 && to < 2; to++)
        MPI_Send(NULL, 0, MPI_INT, to, 1, WORLD);
    pthread_join(listener, NULL);
}

int main(int argc, char **argv)
{
    const int wanted = strcmp(argv[1], "listening") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    rank = rank_in(WORLD);
    amount = (int)strtol(argv[2], NULL, 10);
    MPI_Barrier(WORLD);
    const double start = now();
    const double cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    play((struct scenario[]){{"pausing", pausing},
                             {"timing", timing},
                             {"delaying", delaying},
                             {"overlapping", overlapping},
                             {"fetching", fetching},
                             {"looking", looking},
                             {"listening", listening},
                             {"clocking", clocking},
                             {0}},
         argv[1]);
    if (rank == 1)
        printf("waited %.6f\nran %.6f\nused %.6f\n", waited_s, now() - start,
               seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_s);
    return MPI_Finalize();
}
