/* A library with OpenMP, and with -DHOST a program without it that loads several such. */

#include "common.h"

#define ROUNDS 5

#ifdef HOST
#include <dlfcn.h>

int main(int argc, char **argv)
{
    int provided;
    int (*works[8])(void);
    int shares = 0;
    REQUIRE(argc <= 8 && !dlsym(RTLD_DEFAULT, "GOMP_parallel"));
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    for (int i = 1; i < argc; i++) {
        void *library =
            dlopen(argv[i], RTLD_LOCAL | (i % 2 ? RTLD_LAZY : RTLD_NOW | RTLD_DEEPBIND));
        REQUIRE(library && (works[i] = dlsym(library, "work")));
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 1; i < argc; i++)
            shares += works[i]();
    REQUIRE(!dlsym(RTLD_DEFAULT, "GOMP_parallel"));
    MPI_Finalize();
    printf("regions %d\nshares %d\nbarriers %d\nlocks %d\n", shares / 2, shares, shares,
           2 * shares);
    return 0;
}

#else
#include <omp.h>

/* What gcc 4.2 called. A nest lock had eight bytes then. */
void GOMP_parallel_start(void (*function)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);
void old_init(long *lock);
void old_set(long *lock);
void old_unset(long *lock);
__asm__(".symver old_init, omp_init_nest_lock@OMP_1.0\n"
        ".symver old_set, omp_set_nest_lock@OMP_1.0\n"
        ".symver old_unset, omp_unset_nest_lock@OMP_1.0");

static long old_lock[2];

/* Any other copy of the runtime would know of no team. */
static void share(void *shares)
{
    REQUIRE(omp_get_num_threads() == 2);
#pragma omp barrier
    old_set(old_lock);
    old_set(old_lock);
    ++*(int *)shares;
    REQUIRE(old_lock[1] == -1);
    old_unset(old_lock);
    old_unset(old_lock);
}

int work(void)
{
    int shares = 0;
    old_init(old_lock);
    old_lock[1] = -1;
#pragma omp parallel num_threads(2)
    share(&shares);
    GOMP_parallel_start(share, &shares, 2);
    share(&shares);
    GOMP_parallel_end();
    REQUIRE(shares == 4);
    return shares;
}
#endif
