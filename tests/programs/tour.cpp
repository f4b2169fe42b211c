// Uses all of mpiprof.hpp, as tour.f90 and tour.py use their modules. For three ranks.

#include <mpi.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include <mpiprof.hpp>

static void rest(int ms)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(ms));
}

static void fail()
{
    MPIPROF_FUNCTION();
    MPIPROF_SCOPE(std::string("temporary"));
    throw std::runtime_error("on purpose");
}

static void own_ways()
{
    try {
        fail();
    } catch (const std::runtime_error &) {
        mpiprof::event("caught");
    }
#if __cplusplus >= 201703L
    MPIPROF_SCOPE(std::string_view("viewed and more").substr(0, 6));
    mpiprof::event(std::string_view(std::string(5000, 'n')));
#endif
    const mpiprof::scope nameless(nullptr);
    mpiprof::pair_scope moved("moved", 1);
    std::thread([](mpiprof::pair_scope) { rest(10); }, std::move(moved)).join();
}

static void regions()
{
    const mpiprof::region inner("inner");
    const double before = mpiprof::now();
    mpiprof::begin("outer");
    const double first = mpiprof::now();
    for (int i = 0; i < 3; i++) {
        const mpiprof::scope guard(inner);
        rest(5);
    }
    const double last = mpiprof::now();
    mpiprof::end("outer");
    std::printf("outer %.9f %.9f\n", last - first, mpiprof::now() - before);
    mpiprof::interval("past", first, last, "then");
    {
        MPIPROF_SCOPE("told", "why");
    }
    mpiprof::begin("told");
    mpiprof::end("told", "how");
}

static void moments(int rank)
{
    mpiprof::event("tick");
    mpiprof::event("tick", "loud");
    mpiprof::note("remark");
    mpiprof::value("level", rank + 0.5);
    mpiprof::hand_off("task", static_cast<std::uint64_t>(rank));
    mpiprof::await();
    mpiprof::pick_up("task", static_cast<std::uint64_t>(rank));
    mpiprof::describe_pair(1, 2, "state");
    mpiprof::describe_event(3, "solo");
    mpiprof::numbered(1);
    mpiprof::numbered(3, "third");
    mpiprof::numbered(2);
    const mpiprof::pause_scope pause;
    mpiprof::event("hidden");
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    errno = EDOM;
    mpiprof::phase("step");
    if (errno != EDOM)
        return 1;
    regions();
    mpiprof::phase("step");
    moments(rank);
    mpiprof::phase();
    if (rank == 0)
        mpiprof::begin_id("job", (1ULL << 40) + 7, "sent");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        mpiprof::end_id("job", (1ULL << 40) + 7);
    for (const mpiprof::path_region &region : mpiprof::critical_path())
        if (region.name == "inner")
            std::printf("path %.9f %d\n", region.time_s, static_cast<int>(region.count));
    if (rank == 0)
        own_ways();
    else if (rank == 1)
        mpiprof::relay_thread();
    else
        mpiprof::relay_rank();
    mpiprof::flush();
    std::printf("available %d\nfolder %zu\n", mpiprof::available(), mpiprof::folder().size());
    MPI_Finalize();
}
