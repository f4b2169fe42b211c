#include "wrappers/mpi/clock_sync.h"

#include "core/process/clock.h"
#include "core/stream/stream.h"

#define MAX_ROUND_TRIPS 200
#define MIN_ROUND_TRIPS 10
#define TIME_PER_PAIR_NS (50 * NS_PER_MS)

static bool all_equal(uint64_t value, MPI_Comm communicator)
{
    uint64_t both[2] = {value, ~value};
    PMPI_Allreduce(MPI_IN_PLACE, both, 2, MPI_UINT64_T, MPI_BAND, communicator);
    return both[0] == ~both[1];
}

/* Two domains of one node that share these 31 bits are not to be expected. */
static bool leads_domain(MPI_Comm everyone, uint64_t domain)
{
    MPI_Comm node;
    MPI_Comm alike;
    int rank = 0;
    PMPI_Comm_split_type(everyone, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    PMPI_Comm_split(node, (int)(domain >> 33), 0, &alike);
    PMPI_Comm_rank(alike, &rank);
    PMPI_Comm_free(&alike);
    PMPI_Comm_free(&node);
    return rank == 0;
}

MPI_Comm clock_sync_leaders(MPI_Comm everyone)
{
    MPI_Comm leaders = MPI_COMM_NULL;
    uint64_t domain = clock_domain();
    if (!all_equal(domain, everyone))
        PMPI_Comm_split(everyone, leads_domain(everyone, domain) ? 0 : MPI_UNDEFINED, 0, &leaders);
    return leaders;
}

static void answer(MPI_Comm leaders, int child)
{
    uint64_t reply[2] = {clock_domain(), 0};
    for (int more = 1; more;) {
        PMPI_Recv(&more, 1, MPI_INT, child, 0, leaders, MPI_STATUS_IGNORE);
        reply[1] = clock_ticks();
        PMPI_Send(reply, 2, MPI_UINT64_T, child, 0, leaders);
    }
}

/* The parent read its clock within the round trip, so the quickest one bounds the error best. */
static void ask(MPI_Comm leaders, int parent)
{
    struct sync_record best = {.round_trip_ticks = UINT64_MAX};
    int64_t start_ns = 0;
    for (int trip = 1, more = 1; more; trip++) {
        if (trip == MIN_ROUND_TRIPS / 2)
            start_ns = monotonic_ns();
        more = trip < MIN_ROUND_TRIPS ||
               (trip < MAX_ROUND_TRIPS && monotonic_ns() - start_ns < TIME_PER_PAIR_NS);
        uint64_t reply[2] = {0};
        uint64_t sent = clock_ticks();
        PMPI_Send(&more, 1, MPI_INT, parent, 0, leaders);
        PMPI_Recv(reply, 2, MPI_UINT64_T, parent, 0, leaders, MPI_STATUS_IGNORE);
        uint64_t round_trip = clock_ticks() - sent;
        if (round_trip < best.round_trip_ticks)
            best = (struct sync_record){reply[0], sent + round_trip / 2, reply[1], round_trip};
    }
    stream_put_record(&sync_layout, &best);
}

void clock_sync(MPI_Comm leaders)
{
    if (leaders == MPI_COMM_NULL)
        return;
    int rank = 0;
    int size = 0;
    PMPI_Comm_rank(leaders, &rank);
    PMPI_Comm_size(leaders, &size);
    for (int distance = 1; distance < size; distance *= 2) {
        if (rank < distance && rank + distance < size)
            answer(leaders, rank + distance);
        else if (rank >= distance && rank < 2 * distance)
            ask(leaders, rank - distance);
    }
}
