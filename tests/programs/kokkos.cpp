// Has Kokkos's regions and kernels, and no annotation of mpiprof's.

#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>

namespace
{

void step(const Kokkos::View<double *> &values, double &sum)
{
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_for("fill", values.size(), [=](int i) { values(i) = i % 7; });
    Kokkos::parallel_reduce(
        "add", values.size(), [=](int i, double &part) { part += values(i); }, sum);
    Kokkos::parallel_scan("prefix", values.size(), [=](int i, double &part, bool is_final) {
        part += values(i);
        values(i) = is_final ? part : values(i);
    });
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::markEvent("stepped");
}

void solve()
{
    const Kokkos::View<double *> values("values", 700000);
    Kokkos::Profiling::ProfilingSection section("solve");
    double sum = 0;
    const auto start = std::chrono::steady_clock::now();
    section.start();
    for (int i = 0; i < 5; i++)
        step(values, sum);
    section.stop();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("sum %.0f\n", sum);
    std::fprintf(stderr, "timed itself at %f\n", time.count());
}

} // namespace

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (const char *tool = std::getenv("LATE_TOOL"))
        setenv("KOKKOS_PROFILE_LIBRARY", tool, 1);
#ifdef OWN_CALLBACK
    Kokkos::Tools::Experimental::set_push_region_callback(
        [](const char *name) { std::printf("other tool: %s\n", name); });
#endif
    Kokkos::initialize(argc, argv);
    solve();
    Kokkos::finalize();
    return MPI_Finalize();
}
