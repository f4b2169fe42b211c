/* Does all that is known to break profilers, at once, and checks its own results.
 * Usage: hostile SECONDS FIRST_TWIN SECOND_TWIN */

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "optional.h"

static const char *twins[2];
static std::atomic<bool> over;
static std::atomic<int> own_ticks, sent_to_self;

static void spin()
{
    for (volatile int step = 0; step < 1000000; step = step + 1) {
    }
}

static void send_to_self(int tag)
{
    int value = -1;
    MPI_Sendrecv(&tag, 1, MPI_INT, 0, tag, &value, 1, MPI_INT, 0, tag, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    REQUIRE(value == tag);
    sent_to_self++;
}

static void mask_signal(int how, int number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    pthread_sigmask(how, &signals, nullptr);
}

struct Counted {
    int &destroyed;
    ~Counted()
    {
        destroyed++;
    }
};

// NOLINTNEXTLINE(misc-no-recursion)
static void __attribute__((noinline)) throw_from(int depth, int &destroyed)
{
    const Counted counted{destroyed};
    if (depth == 1)
        throw std::runtime_error("thrown");
    if (depth > 1)
        throw_from(depth - 1, destroyed);
}

static void exceptions()
{
    int destroyed = 0;
    std::string caught;
    try {
        throw_from(30, destroyed);
    } catch (const std::runtime_error &error) {
        caught = error.what();
    }
    REQUIRE(destroyed == 30 && caught == "thrown");
}

static void libraries()
{
    for (const char *name : twins) {
        void *library = dlopen(name, RTLD_NOW);
        REQUIRE(library);
        reinterpret_cast<void (*)(void (*)())>(dlsym(library, "through"))(spin);
        REQUIRE(dlclose(library) == 0);
    }
}

static void *run_thread(void *(*work)(void *), void *argument, size_t stack_bytes, bool cancel)
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *result = nullptr;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    REQUIRE(pthread_create(&thread, &attributes, work, argument) == 0);
    pthread_attr_destroy(&attributes);
    if (cancel) {
        rest(0.005);
        pthread_cancel(thread);
    }
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

/* Nothing before its own test is a cancellation point, so it must get there. */
static void *cancelled_later(void *progress)
{
    const Counted counted{*static_cast<int *>(progress)};
    pthread_cancel(pthread_self());
    for (int i = 0; i < 10000; i++) {
        PROFILER(begin, "doomed");
        rank_in(WORLD);
        PROFILER(end, "doomed");
    }
    spin();
    counted.destroyed++;
    pthread_testcancel();
    return nullptr;
}

static void *cancelled_anywhere(void *)
{
    // NOLINTNEXTLINE(cert-pos47-c): it is meant to be unsafe.
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    for (;;)
        spin();
}

static void cancellation()
{
    int progress = 0;
    REQUIRE(run_thread(cancelled_later, &progress, 1 << 20, false) == PTHREAD_CANCELED);
    REQUIRE(progress == 2);
    REQUIRE(run_thread(cancelled_anywhere, nullptr, 1 << 20, true) == PTHREAD_CANCELED);
}

static void *on_a_small_stack(void *result)
{
    volatile char nearly_all[8192];
    nearly_all[0] = 1;
    for (int i = 0; i < 20000; i++)
        rank_in(WORLD);
    spin();
    return nearly_all[0] ? result : nullptr;
}

static void small_stacks()
{
    REQUIRE(run_thread(on_a_small_stack, twins, PTHREAD_STACK_MIN, false) == twins);
}

static void children()
{
    const pid_t child = fork();
    if (child == 0) {
        PROFILER(pause);
        PROFILER(flush);
        _exit(5);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
    REQUIRE(WEXITSTATUS(system("exit 6")) == 6); // NOLINT(cert-env33-c)
}

static void own_signals()
{
    static char stack[1 << 15];
    static std::atomic<bool> on_own_stack;
    const stack_t own = {stack, 0, sizeof stack};
    struct sigaction action = {};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = [](int) {
        const char *frame = static_cast<char *>(__builtin_frame_address(0));
        spin();
        on_own_stack = stack < frame && frame < stack + sizeof stack;
    };
    on_own_stack = false;
    REQUIRE(sigaltstack(&own, nullptr) == 0 && sigaction(SIGUSR1, &action, nullptr) == 0);
    REQUIRE(raise(SIGUSR1) == 0 && on_own_stack);
    mask_signal(SIG_UNBLOCK, SIGPROF);
    for (const int before = own_ticks; own_ticks == before;)
        spin();
}

static void sleeps_and_errno()
{
    errno = EDOM;
    spin();
    for (int i = 0; i < 20000; i++)
        size_of(WORLD);
    REQUIRE(errno == EDOM);
    const double start = now();
    rest(0.001);
    REQUIRE(poll(nullptr, 0, 1) == 0 && now() - start >= 0.002);
    REQUIRE(chdir("/") == 0 && chdir("/proc") == 0);
}

static void allocations()
{
    std::vector<std::vector<int>> blocks;
    for (int i = 1; i < 600; i++)
        blocks.emplace_back(i % 100 ? i : 50000, i);
    for (int i = 1; i < 600; i++)
        REQUIRE(blocks[i - 1].front() == i && blocks[i - 1].back() == i);
}

static void messages()
{
    int class_of_error = MPI_SUCCESS;
    send_to_self(1);
    MPI_Error_class(MPI_Send(nullptr, 0, MPI_INT, 99, 0, MPI_COMM_SELF), &class_of_error);
    REQUIRE(class_of_error == MPI_ERR_RANK);
    PROFILER(flush);
    spin();
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    std::copy(argv + 2, argv + 4, twins);
    find_profiler();
    mask_signal(SIG_BLOCK, SIGPROF); /* For all threads but one, since it would end sleeps. */
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    REQUIRE(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    signal(SIGPROF, [](int) { own_ticks++; });
    const itimerval often = {{0, 1000}, {0, 1000}};
    setitimer(ITIMER_PROF, &often, nullptr);

    std::vector<std::thread> threads;
    for (auto mischief : {exceptions, exceptions, libraries, cancellation, small_stacks, children,
                          own_signals, sleeps_and_errno, allocations, messages})
        threads.emplace_back([mischief] {
            do
                mischief();
            while (!over);
        });
    long sum = rank_in(WORLD) + 1;
    for (int round = 0; round < 5; round++) {
        rest(strtod(argv[1], nullptr) / 5);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
    }
    over = true;
    for (std::thread &thread : threads)
        thread.join();

    int sent = sent_to_self;
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank_in(WORLD) == 0) {
        printf("sum %ld\n", sum);
        fprintf(stderr, "sent %d\n", sent);
    }
    MPI_Finalize();
    return 0;
}
