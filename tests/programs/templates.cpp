/* C++ names, and exceptions and library loads while the sampler runs. */

#define OMPI_SKIP_MPICXX
#include <dlfcn.h>
#include <stdexcept>

#include "common.h"

namespace physics
{
template <typename Real> struct Solver {
    __attribute__((noinline)) void advance(Real seconds, const char *)
    {
        BURN(seconds)
    }
};
} // namespace physics

static __attribute__((noinline)) void fail()
{
    throw std::runtime_error("as planned");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    physics::Solver<double>().advance(0.3, argv[0]);
    long thrown = 0;
    long caught = 0;
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.5;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end; thrown++) {
        try {
            void *library = dlopen("libresolv.so.2", RTLD_NOW);
            REQUIRE(library && dlclose(library) == 0);
            fail();
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    REQUIRE(thrown == caught);
    MPI_Finalize();
    return 0;
}
