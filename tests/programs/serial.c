/* A program without MPI. It works in `solve`, prints a line, and then ends as its argument says. */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#ifdef WITH_MALLOC /* As OpenFOAM has, in the library from which it exits. */
void *plain_malloc(size_t size) __asm__("__libc_malloc");

void *malloc(size_t size)
{
    return plain_malloc(size);
}
#endif

#define SAMPLED_S 0.35 /* On crowded cores, a tenth of a second may pass between samples. */

static volatile double sink;
static volatile int is_torn_down;

static __attribute__((noinline)) void solve(double cpu_s)
{
    struct timespec now;
    double start_s = -1;
    for (double now_s = 0; start_s < 0 || now_s - start_s < cpu_s;) {
        for (int i = 0; i < 200000; i++)
            sink += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        now_s = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
        start_s = start_s < 0 ? now_s : start_s;
    }
}

static void *work_then_print(void *unused)
{
    solve(0.05);
    puts("the last thread");
    return unused;
}

static void *exit_with_5(void *unused)
{
    (void)unused;
    exit(5);
}

/* As a thread that uses a static object. */
static void *notice_teardown(void *summary)
{
    while (!is_torn_down)
        usleep(100);
    is_torn_down = access(summary, F_OK) == 0 ? 2 : 3;
    return NULL;
}

static void tear_down(void)
{
    for (is_torn_down = 1; is_torn_down == 1;)
        usleep(100);
    printf("summary before teardown: %s\n", is_torn_down == 2 ? "yes" : "no");
}

static void leave(int signal)
{
    (void)signal;
    _exit(7);
}

static void start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_create(&thread, &small, function, argument);
}

static void have_children(char *self)
{
    for (int way = 0; way < 4; way++) {
        // NOLINTNEXTLINE(clang-analyzer-*fork): such a child shares the recorder's memory.
        const pid_t child = way == 3 ? vfork() : fork();
        if (!child && way == 0)
            exit(1);
        if (!child && way == 1)
            execl(self, self, "return", NULL);
        if (!child)
            _exit(way);
        int status;
        waitpid(child, &status, 0);
        printf("child %d\n", status);
        fflush(stdout);
    }
    printf("others %d\n", wait(NULL));
}

/* A thread of the profiler may hold it for a moment. */
static int lowest_descriptor(int expected)
{
    int lowest = 1024;
    for (int i = 0; i < 1000 && lowest > expected; i++) {
        const int descriptor = open("/dev/null", O_RDONLY);
        lowest = descriptor < lowest ? descriptor : lowest;
        close(descriptor);
        usleep(lowest > expected ? 1000 : 0);
    }
    return lowest;
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "return";
#define IS(name) (strcmp(way, name) == 0)
    if (IS("launch"))
        execv(words[2], words + 2);
    const int first = lowest_descriptor(IS("closed") ? 0 : 3);
    if (IS("close_all")) {
        for (int descriptor = 3; descriptor < 1024; descriptor++)
            close(descriptor);
        for (int i = 0; i < 8; i++)
            open("own", O_WRONLY | O_CREAT, 0666);
    }
#ifdef WITH_MPI
    int is_open;
    MPI_Initialized(&is_open);
    if (IS("mpi_in_child") && fork()) {
        wait(NULL);
    } else if (!IS("return")) {
        MPI_Init(&count, &words);
        for (int i = 0; i < 3; i++)
            MPI_Sendrecv_replace(&is_open, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF,
                                 MPI_STATUS_IGNORE);
        solve(SAMPLED_S);
        MPI_Finalize();
        return 0;
    }
#endif
#pragma omp parallel
    solve(IS("long_then_exec") ? 1.1 : SAMPLED_S);
    printf("first descriptor %d\n", first);
    fflush(stdout);
    if (IS("long_then_exec"))
        execl(words[0], words[0], "return", NULL);
    if (IS("exit"))
        exit(3);
    if (IS("_exit"))
        _exit(4);
    if (IS("quick_exit"))
        quick_exit(0);
    if (IS("crash"))
        raise(SIGSEGV);
    if (IS("handler")) {
        signal(SIGTERM, leave);
        raise(SIGTERM);
    }
    if (IS("thread_exits")) {
        start_thread(exit_with_5, NULL);
        pause();
    }
    if (IS("main_leaves")) {
        start_thread(work_then_print, NULL);
        pthread_exit(NULL);
    }
    if (IS("teardown")) {
        atexit(tear_down);
        start_thread(notice_teardown, words[2]);
    }
    if (IS("children"))
        have_children(words[0]);
    return IS("fail") ? 6 : 0;
}
