/* Spends time in the kernel and blocked, and prints how long each function took, less its waits for
 * a core. */

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define KEPT __attribute__((noinline))
#define MEBIBYTE (1 << 20)

#define TIMED(name, work)                                                                          \
    do {                                                                                           \
        const double start_ = own_time();                                                          \
        work;                                                                                      \
        printf("%s %f\n", name, own_time() - start_);                                              \
    } while (0)

static volatile size_t some_bytes = 5000;
static char block[MEBIBYTE];
static const char *argument;
static int early_pipe[2];
static int statistics; /* The scheduler's, of the main thread. */

static double own_time(void)
{
    char text[64] = "";
    const char *second = pread(statistics, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return now() - (second ? 1e-9 * strtod(second, NULL) : 0);
}

KEPT static void nap(void)
{
    REQUIRE(usleep(200000) == 0); /* nap's call */
}

KEPT static void run_child(void)
{
    REQUIRE(system("sleep 0.2") == 0); // NOLINT(cert-env33-c)
}

/* The frame's size is not fixed, and no callee saves its frame pointer. */
KEPT static void read_pipe(int descriptor)
{
    char room[some_bytes];
    REQUIRE(read(descriptor, room, sizeof room) == 2);
}

KEPT static void read_from_child(void)
{
    FILE *child = popen("sleep 0.2; echo x", "r"); // NOLINT(cert-env33-c)
    read_pipe(fileno(child));
    REQUIRE(pclose(child) == 0);
}

/* A named pipe with a late reader stands for a slow file system. */
KEPT static void checkpoint(const char *name)
{
    const char *words[] = {"sh", "-c", "exec < \"$0\"; sleep 0.2; cat > /dev/null", name, NULL};
    pid_t reader;
    REQUIRE(mkfifo(name, 0600) == 0);
    REQUIRE(posix_spawnp(&reader, "sh", NULL, NULL, (char **)words, environ) == 0);
    FILE *file = fopen(name, "w");
    REQUIRE(fwrite(block, 1, sizeof block, file) == sizeof block); /* checkpoint's call */
    REQUIRE(fclose(file) == 0 && waitpid(reader, NULL, 0) == reader && unlink(name) == 0);
}

KEPT static double doze(void)
{
    double asleep = 0;
    for (int i = 0; i < 300; i++) {
        BURN(0.0005);
        const double start = own_time();
        REQUIRE(usleep(1000) == 0);
        asleep += own_time() - start;
    }
    return asleep;
}

static void blocks(void)
{
    TIMED("nap", nap());
    MPI_Barrier(WORLD);
    TIMED("run_child", run_child());
    BURN(0.1);
    TIMED("read_from_child", read_from_child());
    TIMED("checkpoint", checkpoint("state.chk"));
    printf("doze %f\n", doze());
}

static void named(void)
{
    TIMED("checkpoint", checkpoint(argument));
}

static void *save_and_rest(void *unused)
{
    rest(0.05);
    checkpoint("state.chk");
    nap();
    return unused;
}

static void helper(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, save_and_rest, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

/* Rank 1 alone writes, and the others wait for it. */
static void uneven(void)
{
    const bool writes = rank_in(WORLD) == 1;
    double writing = 0;
    for (int step = 0; step < 3; step++) {
        BURN(0.03);
        const double start = own_time();
        if (writes)
            checkpoint("state.chk");
        writing += own_time() - start;
        MPI_Barrier(WORLD);
    }
    if (writes)
        printf("writing %f\n", writing);
}

KEPT static void dump(int step)
{
    char name[32];
    snprintf(name, sizeof name, "field.%04d.h5", step);
    FILE *file = fopen(name, "w");
    for (int i = 0; i < 8; i++)
        REQUIRE(fwrite(block, 1, sizeof block, file) == sizeof block);
    REQUIRE(fclose(file) == 0 && unlink(name) == 0);
}

KEPT static void load(void)
{
    FILE *file = fopen("/dev/urandom", "r");
    for (int i = 0; i < 64; i++)
        REQUIRE(fread(block, 1, sizeof block, file) == sizeof block);
    REQUIRE(fclose(file) == 0);
}

static void copies(void)
{
    TIMED("dump", for (int step = 0; step < 64; step++) dump(step));
    TIMED("load", load());
}

/* Like a hydrodynamics code that allocates its temporaries anew in each step. */
KEPT static void calculate_forces(void)
{
    enum {
        ARRAYS = 6,
        ELEMENTS = 200000
    };
    volatile double *arrays[ARRAYS];
    for (int array = 0; array < ARRAYS; array++) {
        REQUIRE((arrays[array] = malloc(ELEMENTS * sizeof(double))));
        for (int i = 0; i < ELEMENTS; i++)
            arrays[array][i] = array ? arrays[array - 1][i] / (i + 1) : i;
    }
    for (int array = 0; array < ARRAYS; array++)
        free((void *)arrays[array]);
}

static void print_usage(const struct rusage *before)
{
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);
    printf("faults %ld\nsystem %f\n", after.ru_minflt - before->ru_minflt,
           (double)(after.ru_stime.tv_sec - before->ru_stime.tv_sec) +
               1e-6 * (double)(after.ru_stime.tv_usec - before->ru_stime.tv_usec));
}

static void churn(void)
{
    struct rusage before;
    getrusage(RUSAGE_SELF, &before);
    TIMED("steps", for (int step = 0; step < 150; step++) calculate_forces());
    print_usage(&before);
}

static void first_touch(void)
{
    const size_t size = (size_t)400 * MEBIBYTE;
    volatile char *memory = malloc(size);
    for (size_t i = 0; memory && i < size; i += 1024)
        memory[i] = 1;
    rest(0.3);
    free((void *)memory);
}

/* Any signal would end this sleep early. */
KEPT static void sleep_deep(unsigned depth, long ns) // NOLINT(misc-no-recursion)
{
    volatile char room[1 + some_bytes * (depth % 3)];
    room[0] = 0;
    if (depth)
        sleep_deep(depth - 1, ns);
    else
        REQUIRE(nanosleep(&(struct timespec){0, ns}, NULL) == 0);
    REQUIRE(room[0] == 0);
}

/* Whatever the host's speed, some of these sleeps end while their stacks are read, and some last.
 */
static void *flit(void *unused)
{
    MPI_Wtime();
    for (unsigned i = 0; i < 30; i++)
        sleep_deep(i * 7 % 40, 20000L << i % 6);
    return unused;
}

/* Threads come and go with their stacks, and wake while those are read. */
static void restless(void)
{
    for (const double end = now() + 1; now() < end;) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            REQUIRE(pthread_create(&threads[i], NULL, flit, NULL) == 0);
        flit(NULL);
        for (int i = 0; i < 8; i++)
            REQUIRE(pthread_join(threads[i], NULL) == 0);
    }
}

/* With every descriptor in use, a watcher that shared them could open nothing. */
static void no_descriptors(void)
{
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, limit.rlim_max}) == 0);
    while (dup(0) >= 0)
        continue;
    REQUIRE(errno == EMFILE);
    TIMED("nap", nap());
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);

    /* Nor may it keep a copy of any. */
    struct pollfd end = {early_pipe[0]};
    REQUIRE(close(early_pipe[1]) == 0 && poll(&end, 1, 5000) == 1 && end.revents & POLLHUP);
}

/* As on a kernel that is too old for it. */
static void withhold(unsigned system_call)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"blocks", blocks},
        {"named", named},
        {"helper", helper},
        {"uneven", uneven},
        {"copies", copies},
        {"churn", churn},
        {"first_touch", first_touch},
        {"restless", restless},
        {"no_descriptors", no_descriptors},
        {0},
    };
    if (strcmp(argv[argc - 1], "without_close_range") == 0)
        withhold(436);
    REQUIRE(pipe2(early_pipe, O_CLOEXEC) == 0);
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    statistics = open("/proc/self/schedstat", O_RDONLY);
    argument = argv[argc - 1];
    play(scenarios, argv[1]);
    return MPI_Finalize();
}
