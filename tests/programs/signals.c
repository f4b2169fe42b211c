/* Uses signals as runtimes and libraries do, and prints all that it sees of them. Each scenario
 * also spends WORK_S in `work`, which the sampler must find. The exact time goes to standard error.
 * Usage: signals SCENARIO [NUMBER...] */

#include <alloca.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define WORK_S 0.3

static char **numbers;
static int over;
static double worked_s;

static void __attribute__((noinline)) work(void)
{
    worked_s -= seconds_on(CLOCK_THREAD_CPUTIME_ID);
    BURN(WORK_S)
    worked_s += seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

static void die(int number)
{
    char line[] = "caught signal 00\n";
    line[14] = (char)('0' + number / 10);
    line[15] = (char)('0' + number % 10);
    _exit((int)write(STDOUT_FILENO, line, sizeof line - 1));
}

static void print_dispositions(void)
{
    printf("real-time signals %d to %d; not the default:", SIGRTMIN, SIGRTMAX);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            printf(" %d", number);
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("; signal stack of %zu bytes, flags %d\n", stack.ss_size, stack.ss_flags);
}

/* The handlers stay through MPI_Finalize, when the symbol helper runs. */
static void handles_all(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, die);
}

static void late_handlers(void)
{
    print_dispositions();
    handles_all();
    work();
}

static void blocks_all(void)
{
    sigset_t all;
    sigset_t pending;
    struct signalfd_siginfo info;
    memset(&all, 0xff, sizeof all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    const int reader = signalfd(-1, &all, SFD_NONBLOCK);
    work();
    sigpending(&pending);
    printf("pending %d\n", !sigisemptyset(&pending));
    printf("signalfd %zd\n", read(reader, &info, sizeof info));
    printf("sigtimedwait %d\n", sigtimedwait(&all, NULL, &(struct timespec){0, 1000}));
    raise(SIGRTMAX);
    printf("sigwaitinfo %d\n", sigwaitinfo(&all, NULL));
}

static void spin(double seconds)
{
    for (const double end = now() + seconds; now() < end;) {
    }
}

static long ppoll_without_libc(const struct timespec *timeout, const sigset_t *mask)
{
#ifdef __x86_64__
    register const sigset_t *fourth __asm__("r10") = mask;
    register long fifth __asm__("r8") = 8;
    long result = SYS_ppoll;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(0L), "S"(0L), "d"(timeout), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory");
    return result;
#else
    return syscall(SYS_ppoll, NULL, 0, timeout, mask, 8);
#endif
}

/* Signals come in only while it waits. */
static void masked_waits(void)
{
    const int poller = epoll_create1(0);
    struct epoll_event event;
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    work();
    int cut_short = 0;
    for (int i = 0; i < 30; i++) {
        spin(0.005);
        cut_short += ppoll_without_libc(&(struct timespec){0, 1000}, &none) == -EINTR;
        spin(0.005);
        cut_short += epoll_pwait(poller, &event, 1, 1, &none) < 0;
#if __GLIBC_PREREQ(2, 35)
        spin(0.005);
        cut_short += epoll_pwait2(poller, &event, 1, &(struct timespec){0, 1000}, &none) < 0;
#endif
    }
    printf("cut short %d\n", cut_short);
}

/* The kernel keeps an ignored signal if its thread has it blocked, and wakes another for it. */
static void *wake_for_nothing(void *unused)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, NULL);
    while (!__atomic_load_n(&over, __ATOMIC_ACQUIRE)) {
        kill((pid_t)syscall(SYS_gettid), SIGCHLD);
        usleep(20);
    }
    return unused;
}

static void sleeps(void)
{
    pthread_t thread;
    sem_t never;
    sem_init(&never, 0, 0);
    REQUIRE(pthread_create(&thread, NULL, wake_for_nothing, NULL) == 0);
    int cut_short = 0;
    for (const double end = now() + 2; now() < end;) {
        struct timespec until;
        cut_short += usleep(100) < 0;
        cut_short += nanosleep(&(struct timespec){0, 100000}, NULL) < 0;
        cut_short += select(0, NULL, NULL, NULL, &(struct timeval){0, 100}) < 0;
        cut_short += ppoll(NULL, 0, &(struct timespec){0, 100000}, NULL) < 0;
        cut_short += syscall(SYS_ppoll, NULL, 0, &(struct timespec){0, 100000}, NULL, 8) < 0;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += until.tv_nsec < 999000000 ? 100000 : 0;
        cut_short += sem_timedwait(&never, &until) < 0 && errno == EINTR;
    }
    __atomic_store_n(&over, 1, __ATOMIC_RELEASE);
    pthread_join(thread, NULL);
    printf("cut short %d\n", cut_short);
    work();
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number); // NOLINT(bugprone-signal-handler,cert-sig30-c): programs do.
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

static void *alarm_main(void *main_thread)
{
    rest(0.05);
    pthread_kill(*(pthread_t *)main_thread, SIGALRM);
    return NULL;
}

static void jumps_out_of_a_sleep(void)
{
    static pthread_t self;
    static pthread_t thread;
    self = pthread_self();
    signal(SIGALRM, jump_out);
    if (!sigsetjmp(way_out, 1)) {
        REQUIRE(pthread_create(&thread, NULL, alarm_main, &self) == 0);
        sleep(100);
    }
    pthread_join(thread, NULL);
    BURN(0.8) /* The time that the sampler may take to notice. */
    work();
}

/* glibc uses the sampler's signal for the first of these. */
static void changes_ids_and_cancels(void)
{
    pthread_t thread;
    void *result = NULL;
    REQUIRE(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
    work();
    printf("seteuid %d\n", seteuid(geteuid()));
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("cancelled %d\n", result == PTHREAD_CANCELED);
}

static pthread_t old_thread;
static sem_t go;
static int counts[2];
static _Thread_local int is_main;

static void count_tick(int number)
{
    (void)number;
    __atomic_add_fetch(&counts[is_main], 1, __ATOMIC_RELAXED);
}

static void *await_go(void *unused)
{
    while (sem_wait(&go) < 0) {
    }
    return unused;
}

/* With a number, there is also an idle thread, which should not get the ticks. */
static void profiles_itself(void)
{
    if (*numbers)
        REQUIRE(pthread_create(&old_thread, NULL, await_go, NULL) == 0);
    is_main = 1;
    signal(SIGPROF, count_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
}

static void is_profiled_twice(void)
{
    for (int i = 0; i < 4; i++)
        work();
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    printf("elsewhere %d\nin_main %d\n", counts[0], counts[1]);
}

static void ignore_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

/* As gperftools and Go do. The kernel then sets up this handler first, and the sampler's on top. */
static void times_its_thread(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = ignore_tick, .sa_flags = SA_SIGINFO},
              NULL);
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
    work();
    timer_delete(timer);
}

static void adopts_orphans(void)
{
    REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    handles_all();
}

static void set_signal_stack(size_t size)
{
    const size_t guard = 65536;
    char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t seen;
    mprotect(memory + guard, size, PROT_READ | PROT_WRITE);
    const int status = sigaltstack(&(stack_t){.ss_sp = memory + guard, .ss_size = size}, NULL);
    sigaltstack(NULL, &seen);
    printf("set %d, size %zu, own %d\n", status, seen.ss_size, seen.ss_sp == memory + guard);
}

/* The numbers are the bytes to spare, and the size of a signal stack if it is to have one. */
static void *work_near_the_end(void *unused)
{
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    if (numbers[1])
        set_signal_stack(strtoul(numbers[1], NULL, 10));
    seconds_on(CLOCK_THREAD_CPUTIME_ID); /* The loader takes more stack to bind it. */
    await_go(NULL);
    volatile char *rest_of_it =
        alloca((size_t)((char *)&size - (char *)lowest) - strtoul(numbers[0], NULL, 10));
    rest_of_it[0] = 1;
    work();
    return rest_of_it[0] ? unused : NULL;
}

static void starts_a_thread(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    REQUIRE(pthread_create(&old_thread, &attributes, work_near_the_end, NULL) == 0);
}

static void old_thread_works(void)
{
    sem_post(&go);
    pthread_join(old_thread, NULL);
}

static void nothing(void)
{
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*before_init)(void), (*after_init)(void);
    } scenarios[] = {
        {"early_handlers", handles_all, work},
        {"late_handlers", nothing, late_handlers},
        {"blocks_all", nothing, blocks_all},
        {"masked_waits", nothing, masked_waits},
        {"sleeps", nothing, sleeps},
        {"jumps_out_of_a_sleep", nothing, jumps_out_of_a_sleep},
        {"changes_ids_and_cancels", nothing, changes_ids_and_cancels},
        {"profiles_itself", profiles_itself, is_profiled_twice},
        {"times_its_thread", nothing, times_its_thread},
        {"adopts_orphans", adopts_orphans, work},
        {"old_thread", starts_a_thread, old_thread_works},
        {0},
    };
    int chosen = 0;
    int level = 0;
    while (scenarios[chosen].name && strcmp(scenarios[chosen].name, argv[1]) != 0)
        chosen++;
    REQUIRE(scenarios[chosen].name);
    numbers = argv + 2;
    sem_init(&go, 0, 0);
    scenarios[chosen].before_init();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    scenarios[chosen].after_init();
    MPI_Finalize();
    printf("children %d\n", waitpid(-1, NULL, WNOHANG));
    fprintf(stderr, "timed itself at %.6f\n", worked_s);
    return 0;
}
