// Three ranks that are late in several ways, for the page of `mpiprof view`. With the argument
// "hang", ranks 0 and 1 then wait for each other, and rank 2 for both.

#include <mpiprof.h>
#include <string>

#include "common.h"

#define NOTES 150

namespace mesh
{

class Grid
{
  public:
    __attribute__((noinline)) void relax(double seconds, int times)
    {
        BURN(seconds * times); // burn
        sweeps += times;
    }

    // It has no time of its own.
    __attribute__((noinline)) void advance(double seconds)
    {
        relax(seconds, 1); // advance
        sweeps++;
    }

  private:
    volatile int sweeps = 0;
};

} // namespace mesh

static void receive_late(int rank, mesh::Grid &grid)
{
    if (rank == 0)
        MPI_Ssend(&rank, 1, MPI_INT, 1, 5, WORLD);
    if (rank == 1) {
        MPI_Probe(0, 5, WORLD, MPI_STATUS_IGNORE);
        grid.advance(0.4);
        rest(0.6);
        MPI_Recv(&rank, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
    }
}

static void shift(int rank)
{
    static char data[4097];
    MPI_Sendrecv_replace(data, sizeof data, MPI_CHAR, (rank + 1) % 3, 6, (rank + 2) % 3, 6, WORLD,
                         MPI_STATUS_IGNORE);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    const int rank = rank_in(WORLD);
    mesh::Grid grid;
    receive_late(rank, grid);
    MPI_Barrier(WORLD);
    if (rank == 2)
        grid.relax(0.1, 2);
    shift(rank);
    for (int note = 0; note < NOTES && rank == 0; note++)
        mpiprof_note(("note " + std::to_string(note) + " of many").c_str());
    mpiprof_value("energy", 1234567.891);
    MPI_Barrier(WORLD);
    if (count > 1 && rank < 2)
        MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, 9, WORLD, MPI_STATUS_IGNORE);
    if (count > 1)
        MPI_Barrier(WORLD);
    if (rank == 1)
        rest(0.2);
    MPI_Finalize();
    return 0;
}
