/* Programs that must behave the same with and without the profiler. Usage: unruly SCENARIO
 * [WORD...] */

#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "common.h"
#include "optional.h"

static char **words;
static int rank, exit_status;
static int over;

static void run_thread(void *(*work)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void mark_new_name(const char *stem, int number)
{
    char name[64];
    snprintf(name, sizeof name, "%s %d", stem, number);
    PROFILER(begin, name);
    PROFILER(end, name);
}

static void *hold_locks(void *unused)
{
    for (int i = 0; !__atomic_load_n(&over, __ATOMIC_ACQUIRE); i++) {
        mark_new_name("parent", i % 8000);
        for (int again = 0; again < 1000; again++)
            PROFILER(resume);
    }
    return unused;
}

static void forks(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, hold_locks, NULL) == 0);
    for (int i = 0; i < 40; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            mark_new_name("child", i);
            PROFILER(pause);
            PROFILER(flush);
            exit(profiler.critical_path && profiler.critical_path(NULL, 0) != -1 ? 1 : 7);
        }
        int status = 0;
        REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                WEXITSTATUS(status) == 7);
    }
    __atomic_store_n(&over, 1, __ATOMIC_RELEASE);
    pthread_join(thread, NULL);
}

static void __attribute__((noinline)) inner_work(void)
{
    BURN(0.1)
}

static void reloads(void)
{
    const double start_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 4; i++) {
        void *library = dlopen(words[i % 2], RTLD_NOW);
        REQUIRE(library);
        ((void (*)(void (*)(void)))dlsym(library, "through"))(inner_work);
        REQUIRE(dlclose(library) == 0);
    }
    fprintf(stderr, "timed itself at %.6f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID) - start_s);
}

/* Ends the program the moment it interrupts the compressor, or else after a while. */
static void end_in_compressor(int number, siginfo_t *info, void *context)
{
    static int tries;
    Dl_info place = {.dli_fname = ""};
    (void)number, (void)info, (void)context;
#ifdef __x86_64__
    dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &place);
#endif
    if (++tries < 100 && !strstr(place.dli_fname, "zstd"))
        return;
    MPI_Finalize();
    exit(4);
}

static void ends_in_a_handler(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = getpid();
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = end_in_compressor, .sa_flags = SA_SIGINFO}, NULL);
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    for (int i = 0; i < 100000; i++)
        rank_in(WORLD);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
    for (;;)
        rank_in(WORLD);
}

static void nobody_reads_errors(void)
{
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
}

static void no_more_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 256;
    setrlimit(RLIMIT_NOFILE, &limit);
    while (dup(STDIN_FILENO) >= 0) {
    }
    BURN(0.3)
}

static void fails(void)
{
    exit_status = 3;
}

/* The scribe is made to look at this thread all the time, whatever it does. */
static void *watch(void *unused)
{
    while (!__atomic_load_n(&over, __ATOMIC_ACQUIRE)) {
        PROFILER(flush);
        rest(0.001);
    }
    return unused;
}

static void *converse(void *unused)
{
    for (int i = 0; i < 3000; i++) {
        int found = 0;
        int values[2];
        MPI_Request requests[2];
        PROFILER(begin, "round");
        MPI_Irecv(&values[0], 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &requests[0]);
        for (int poll = 0; poll < 5; poll++)
            MPI_Testall(1, requests, &found, MPI_STATUSES_IGNORE);
        MPI_Isend(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Sendrecv(&i, 1, MPI_INT, 0, 1, &values[1], 1, MPI_INT, 0, 1, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
        PROFILER(end, "round");
        REQUIRE(values[0] == i && values[1] == i);
    }
    return unused;
}

static void watched(void)
{
    pthread_t watcher;
    REQUIRE(pthread_create(&watcher, NULL, watch, NULL) == 0);
    for (int i = 0; i < 4; i++)
        run_thread(converse);
    __atomic_store_n(&over, 1, __ATOMIC_RELEASE);
    pthread_join(watcher, NULL);
}

static void *one_call(void *unused)
{
    static int count;
    const int marked = ++count % 100 == 0;
    if (marked)
        PROFILER(begin, "task");
    MPI_Barrier(MPI_COMM_SELF);
    if (marked)
        PROFILER(end, "task");
    return unused;
}

static void one_thread(void)
{
    run_thread(one_call);
}

static void one_communicator(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_free(&copy);
}

/* Prints the size of the stream and of the process, after each of the counts that were given. */
static void repeat(void (*step)(void))
{
    for (char **count = words; *count; count++) {
        for (long left = strtol(*count, NULL, 10); left > 0; left--)
            step();
        PROFILER(flush);
        struct stat stream = {0};
        struct rusage usage;
        stat("run/ranks/0/0.stream", &stream);
        getrusage(RUSAGE_SELF, &usage);
        printf("stream_bytes %ld\npeak_kib %ld\n", (long)stream.st_size, usage.ru_maxrss);
    }
}

static void threads(void)
{
    repeat(one_thread);
}

static void communicators(void)
{
    repeat(one_communicator);
}

static volatile sig_atomic_t alarms;

static void count_alarm(int signal)
{
    alarms += signal == SIGALRM;
}

/* Zero stops them. */
static void set_alarms(long every_us)
{
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, every_us}, {0, every_us}}, NULL) == 0);
}

/* Each wait follows work with all signals blocked, and lets them in again. */
static void masked_waits(void)
{
    const struct timespec brief = {0, 1000000};
    const int poller = epoll_create1(0);
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    BURN(0.03);
    printf("ppoll %d\n", ppoll(NULL, 0, &brief, &usual));
    BURN(0.03);
    printf("pselect %d\n", pselect(0, NULL, NULL, NULL, &brief, &usual));
    BURN(0.03);
    printf("epoll_pwait %d\n", epoll_pwait(poller, &(struct epoll_event){0}, 1, 1, &usual));
    BURN(0.03);
    signal(SIGALRM, count_alarm);
    set_alarms(20000);
    sigsuspend(&usual);
    printf("sigsuspend %d\n", alarms > 0);
    set_alarms(0);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static void read_clock(int signal)
{
    count_alarm(signal);
    MPI_Wtime(); // NOLINT(bugprone-signal-handler,cert-sig30-c): programs do.
}

static void clock_in_a_handler(void)
{
    MPI_Request request;
    signal(SIGALRM, read_clock);
    set_alarms(100);
    for (int i = 0; i < 500000; i++) {
        MPI_Irecv(NULL, 0, MPI_INT, rank, 0, WORLD, &request);
        MPI_Send(NULL, 0, MPI_INT, rank, 0, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    set_alarms(0);
    REQUIRE(alarms);
}

static void print_arithmetic(void)
{
    printf("flags %d, traps %d, rounding %d\n", fetestexcept(FE_ALL_EXCEPT), fegetexcept(),
           fegetround());
}

static void strict_arithmetic(void)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    atexit(print_arithmetic);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"forks", forks},
        {"reloads", reloads},
        {"ends_in_a_handler", ends_in_a_handler},
        {"nobody_reads_errors", nobody_reads_errors},
        {"no_more_descriptors", no_more_descriptors},
        {"fails", fails},
        {"watched", watched},
        {"threads", threads},
        {"communicators", communicators},
        {"masked_waits", masked_waits},
        {"clock_in_a_handler", clock_in_a_handler},
        {"strict_arithmetic", strict_arithmetic},
        {0},
    };
    int level;
    setvbuf(stdout, NULL, _IOLBF, 0);
    find_profiler();
    words = argv + 2;
    MPI_Init_thread(&argc, &argv,
                    getenv("CONCURRENT") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &level);
    rank = rank_in(WORLD);
    play(scenarios, argv[1]);
    MPI_Finalize();
    if (rank == 0)
        printf("done\n");
    return exit_status;
}
