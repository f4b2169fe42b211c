/* Causes known numbers of page faults in regions. With -DOWN_PAPI it also counts them itself. */

#include <mpe.h>
#include <mpiprof.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef OWN_PAPI
#include <papi.h>
#endif

#include "common.h"

static void fault(size_t pages)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, pages * page);
}

static void *work(void *pages)
{
    mpiprof_begin("threaded");
    fault(*(size_t *)pages);
    return NULL; /* Its end ends the region. */
}

static void regions(void)
{
    mpiprof_begin("outer");
    fault(1000);
    for (int i = 0; i < 2; i++) {
        mpiprof_begin_with("inner", "text");
        mpiprof_begin("inner");
        fault(2000);
        mpiprof_end("inner");
        mpiprof_end("inner");
    }
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, work, &(size_t){3000}) == 0);
        pthread_join(thread, NULL);
    }
    mpiprof_end("outer");

    mpiprof_begin("paused");
    fault(1000);
    MPI_Pcontrol(0);
    fault(5000);
    MPI_Pcontrol(1);
    fault(1000);
    mpiprof_end("paused");
}

#ifdef OWN_PAPI
/* Before, during and after the profiler's use. Says nothing if this machine cannot count. */
static void count_too(void)
{
    int set = PAPI_NULL;
    long long faults;
    REQUIRE(PAPI_is_initialized() == PAPI_NOT_INITED);
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
        PAPI_add_named_event(set, "perf::PAGE-FAULTS"))
        return;
    REQUIRE(PAPI_start(set) == PAPI_OK);
    mpiprof_begin("shared");
    fault(2000);
    mpiprof_end("shared");
    REQUIRE(PAPI_stop(set, &faults) == PAPI_OK);
    PAPI_shutdown();
    printf("own %lld\n", faults);
}
#endif

static int papi_is_mapped(void)
{
    char line[4096];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, "libpapi") != NULL;
    fclose(maps);
    return found;
}

int main(int argc, char **argv)
{
    mpiprof_begin("main");
    MPI_Init(&argc, &argv);
#ifdef OWN_PAPI
    count_too();
#endif
    regions();
    if (argc > 1) {
        MPE_Describe_state(1, 2, "state", "red");
        MPE_Log_bare_event(1);
        fault(2000);
        MPE_Log_bare_event(2);
    }
    MPI_Barrier(WORLD);
    fault(1000);
    printf("mapped %d\n", papi_is_mapped());
    MPI_Finalize();
    return 0;
}
