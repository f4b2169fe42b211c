/* Each function uses one unit of CPU time itself, and the rest in OpenMP's constructs. */

#include "common.h"

#define UNIT_S 0.03

namespace grid
{
template <class T> __attribute__((noinline)) void solve(T steps) // defines solve
{
    BURN(UNIT_S);
#pragma omp parallel for num_threads(2) // loop of solve
    for (int i = 0; i < static_cast<int>(steps); i++)
        BURN(UNIT_S);
}
} // namespace grid

__attribute__((noinline)) static void nest() // defines nest
{
    BURN(UNIT_S);
#pragma omp parallel num_threads(2) // region of nest
    {
#pragma omp task // task of nest
        BURN(UNIT_S);
#pragma omp parallel num_threads(1)
        BURN(UNIT_S);
    }
}

__attribute__((always_inline)) static inline void merged() // defines merged
{
    BURN(UNIT_S);
#pragma omp parallel num_threads(2) // region of merged
    BURN(UNIT_S);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    grid::solve(2);
    grid::solve(4.0);
    nest();
    const auto lambda = [] {
        BURN(UNIT_S);
#pragma omp parallel num_threads(2) // region of the lambda
        BURN(UNIT_S);
    };
    for (int i = 0; i < 2 * count; i++) {
        merged();
        lambda();
    }
    return MPI_Finalize();
}
