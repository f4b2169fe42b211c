/* Functions that end in an MPI call, which optimising compilers make a jump. With -DLIBRARY, this
 * is the library. */

#include "common.h"

#define APART __attribute__((noinline))

static volatile int sink;

void library_barrier(void);

#ifdef LIBRARY

void library_barrier(void)
{
    sink++;
    MPI_Barrier(WORLD); // library_barrier:
}

#else

static volatile int yes = 1, no;
static volatile MPI_Comm world;

static APART void plain(void)
{
    MPI_Barrier(WORLD); // plain:
}

static APART void barrier_or_probe(int probes)
{
    if (probes)
        MPI_Probe(MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE); // probing:
    else
        MPI_Barrier(WORLD); // not_probing:
}

static APART void inner_link(void)
{
    sink++;
    MPI_Barrier(WORLD); // inner_link:
}

static APART void outer_link(void)
{
    sink--;
    inner_link(); // outer_link:
}

static inline __attribute__((always_inline)) void inlined(void)
{
    MPI_Barrier(WORLD); // inlined:
}

static APART void holds_inlined(void)
{
    sink += 2;
    inlined();
}

static APART __attribute__((cold)) void rare(void)
{
    sink += 3;
}

static APART void has_cold_part(int is_rare)
{
    if (is_rare) {
        rare();
        MPI_Barrier(WORLD); // has_cold_part:
        return;
    }
    sink = 0;
}

static APART void two_ways(int directly)
{
    if (directly)
        MPI_Barrier(world);
    else
        plain();
}

static APART void pointed_to(void)
{
    MPI_Bcast(NULL, 0, MPI_INT, 0, WORLD); // pointed_to:
}

static void (*volatile pointer)(void) = pointed_to;

static void (*volatile barrier_pointer)(void) = plain;

static APART void ends_in_pointer(int directly)
{
    if (directly)
        MPI_Barrier(world);
    else
        barrier_pointer();
}

static int (*volatile mpi_pointer)(MPI_Comm, int *) = MPI_Comm_size;

/* Since MPI_Comm_rank is also reached by a jump, a call through a pointer could be either. */
static int (*volatile doubtful_pointer)(MPI_Comm, int *) = MPI_Comm_rank;

static APART void ask_rank(int *rank)
{
    MPI_Comm_rank(WORLD, rank); // ask_rank:
}

static APART void be_late(void)
{
    int rank;
    ask_rank(&rank);
    rest(rank ? 0.2 : 0);
    outer_link(); // be_late:
    sink++;
}

int main(int count, char **arguments)
{
    int number;
    MPI_Init(&count, &arguments);
    world = WORLD;
    be_late();
    plain();
    plain();
    for (int i = no; i <= yes; i++)
        barrier_or_probe(i);
    holds_inlined();
    has_cold_part(yes);
    two_ways(yes);
    pointer();
    ends_in_pointer(no);
    mpi_pointer(WORLD, &number); // mpi_pointer:
    doubtful_pointer(WORLD, &number);
    library_barrier();
    MPI_Finalize();
}

#endif
