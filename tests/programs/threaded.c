/* MPI_THREAD_MULTIPLE, on two ranks. Usage: threaded SCENARIO */

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "common.h"

enum {
    THREADS = 4,
    ROUNDS = 300,
    HANDED_OVER = 30000,
    SHORT_LIVED = 2000
};

static int rank;

static void run_threads(int count, void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (long i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Each thread has a tag of its own, and each message's size says which it is. */
static void *exchange(void *number)
{
    static _Thread_local char buffers[ROUNDS + 1][ROUNDS];
    static _Thread_local MPI_Request requests[2 * ROUNDS];
    const int tag = (int)(long)number;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Irecv(buffers[i], ROUNDS, MPI_CHAR, MPI_ANY_SOURCE, tag, WORLD, &requests[i]);
        MPI_Isend(buffers[ROUNDS], i, MPI_CHAR, 1 - rank, tag, WORLD, &requests[ROUNDS + i]);
    }
    MPI_Waitall(2 * ROUNDS, requests, MPI_STATUSES_IGNORE);
    return NULL;
}

static void at_once(void)
{
    run_threads(THREADS, exchange);
}

static MPI_Request handed[HANDED_OVER];
static int posted;

/* One thread posts and sends while the other completes, so handles are reused across threads. */
static void *post_or_complete(void *number)
{
    static char buffers[HANDED_OVER + 1][64];
    for (int i = 0; i < HANDED_OVER; i++) {
        if (number) {
            while (__atomic_load_n(&posted, __ATOMIC_ACQUIRE) <= i)
                sched_yield();
            i % 2 ? MPI_Wait(&handed[i], MPI_STATUS_IGNORE)
                  : MPI_Waitall(1, &handed[i], MPI_STATUSES_IGNORE);
        } else {
            MPI_Irecv(buffers[i], 64, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF,
                      &handed[i]);
            MPI_Send(buffers[HANDED_OVER], i % 64, MPI_CHAR, 0, i % 7, MPI_COMM_SELF);
            __atomic_store_n(&posted, i + 1, __ATOMIC_RELEASE);
        }
    }
    return NULL;
}

static void hand_over(void)
{
    run_threads(2, post_or_complete);
}

static void *one_message(void *unused)
{
    MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void short_lived(void)
{
    long early_kib = 0;
    for (int i = 0; i < SHORT_LIVED; i++) {
        run_threads(1, one_message);
        early_kib = i == 100 ? peak_kib() : early_kib;
    }
    printf("growth_kib %ld\n", peak_kib() - early_kib);
}

static MPI_Comm reversed;
static MPI_Datatype block;

/* Rank 1's second thread frees the datatype that its first is still sending. */
static void *use_or_free(void *number)
{
    static int data[1000];
    if (number) {
        rest(0.5);
        MPI_Type_free(&block);
    } else if (rank == 0) {
        MPI_Recv(data, 1000, MPI_INT, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE);
    } else {
        MPI_Ssend(data, 1, block, 1, 0, reversed);
    }
    return NULL;
}

static void free_in_use(void)
{
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Type_contiguous(1000, MPI_INT, &block);
    MPI_Type_commit(&block);
    if (rank == 0)
        rest(1);
    run_threads(2, use_or_free);
}

static void reduce_with_a_thread(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    run_threads(1, one_message);
}

static void from_callback(void)
{
    MPI_Op operation;
    MPI_Op_create(reduce_with_a_thread, 1, &operation);
    MPI_Reduce_local(&(int){0}, &(int){0}, 1, MPI_INT, operation);
}

static void *wait_for_any_signal(void *unused)
{
    sigset_t all;
    int which = 0;
    sigfillset(&all);
    BURN(0.05)
    pthread_kill(pthread_self(), SIGXCPU);
    sigwait(&all, &which);
    REQUIRE(which == SIGXCPU);
    return unused;
}

static void with_a_large_frame(int signal)
{
    volatile char room[300000];
    room[0] = (char)signal;
    room[sizeof room - 1] = room[0];
}

static void signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    run_threads(1, wait_for_any_signal);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = with_a_large_frame, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    BURN(0.6)
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"at_once", at_once},
        {"hand_over", hand_over},
        {"short_lived", short_lived},
        {"free_in_use", free_in_use},
        {"from_callback", from_callback},
        {"signals", signals},
        {0},
    };
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    REQUIRE(level == MPI_THREAD_MULTIPLE);
    rank = rank_in(WORLD);
    play(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
