/* Starts threads that call no MPI. It is a program, or a plugin for late_loader.c or host.c.
 * Usage: workers work|toil|gather|fork [LIBRARY] */

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define THREADS 64

int start(int argc, char **argv);

static const char *library;
static pthread_barrier_t all_there;
static pthread_t threads[THREADS];
static int over;

static void start_threads(int count, void *(*function)(void *))
{
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, function, NULL) == 0);
}

static void join_threads(int count)
{
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *work(void *unused)
{
    BURN(0.05)
    return unused;
}

static void *toil(void *unused)
{
    BURN(1)
    return unused;
}

static void work_twice(void)
{
    start_threads(2, work);
    join_threads(2);
}

static void toil_once(void)
{
    start_threads(1, toil);
    join_threads(1);
}

static long mapped_kib(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(line, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static void *meet_twice(void *unused)
{
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
    return unused;
}

static void gather(void)
{
    rest(0.3); /* The profiler's own thread has begun by then. */
    const long before_kib = mapped_kib();
    pthread_barrier_init(&all_there, NULL, THREADS + 1);
    start_threads(THREADS, meet_twice);
    pthread_barrier_wait(&all_there);
    printf("kib_each %ld\n", (mapped_kib() - before_kib) / THREADS);
    pthread_barrier_wait(&all_there);
    join_threads(THREADS);
}

static void *look_up(void *unused)
{
    while (!__atomic_load_n(&over, __ATOMIC_ACQUIRE))
        REQUIRE(dlsym(RTLD_DEFAULT, "puts"));
    return unused;
}

static void fork_beside_lookups(void)
{
    int status = 0;
    start_threads(1, look_up);
    for (int i = 0; i < 200 && !status; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            _exit(!dlopen(library, RTLD_NOW));
        }
        waitpid(child, &status, 0);
    }
    __atomic_store_n(&over, 1, __ATOMIC_RELEASE);
    join_threads(1);
    printf("stuck %d\n", status);
}

#ifdef STARTS_IN_CONSTRUCTOR
__attribute__((constructor)) static void construct(void)
{
    start_threads(1, toil);
}

void show(void);
void show(void)
{
    if (!over++)
        join_threads(1);
}
#endif

int start(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"work", work_twice},
                                                {"toil", toil_once},
                                                {"gather", gather},
                                                {"fork", fork_beside_lookups},
                                                {0}};
    int level;
    library = argv[argc - 1];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    play(scenarios, argv[1]);
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    return start(argc, argv);
}
