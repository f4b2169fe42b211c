/* Gives a library's pool of threads a little to do now and then, and computes alone in between.
 * With TBB defined the library is that, and otherwise OpenBLAS. */

#include <vector>
#ifdef TBB
#include <tbb/parallel_for.h>
#endif

#include "common.h"

#ifdef TBB
#define STEPS 1000
#define ALONE_S 0.0003

__attribute__((noinline)) static void use_the_pool()
{
    tbb::parallel_for(0, 2, [](int) {
        for (volatile int i = 0; i < 10000; i = i + 1) {
        }
    });
}
#else
#define STEPS 20
#define ALONE_S 0.02

extern "C" void dgemm_(const char *, const char *, const int *, const int *, const int *,
                       const double *, const double *, const int *, const double *, const int *,
                       const double *, double *, const int *);

__attribute__((noinline)) static void use_the_pool()
{
    static const int n = 400;
    static std::vector<double> a(static_cast<size_t>(n) * n, 1);
    static std::vector<double> c(a);
    const double one = 1;
    dgemm_("N", "N", &n, &n, &n, &one, a.data(), &n, a.data(), &n, &one, c.data(), &n);
}
#endif

__attribute__((noinline)) static void alone()
{
    for (const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + ALONE_S;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i = i + 1) {
        }
}

int main(int count, char **arguments)
{
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    const double start_s = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    const double own_start_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double pool_s = 0;
    for (int step = 0; step < STEPS; step++) {
        pool_s -= now();
        use_the_pool();
        pool_s += now();
        alone();
    }
    printf("pool_s %f\nown_s %f\ncpu_s %f\n", pool_s,
           seconds_on(CLOCK_THREAD_CPUTIME_ID) - own_start_s,
           seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start_s);
    return MPI_Finalize();
}
