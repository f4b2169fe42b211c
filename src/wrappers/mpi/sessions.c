#include "wrappers/mpi/sessions.h"

#include "wrappers/mpi/requests.h"

#if MPI_VERSION >= 4 || defined(MPI_MAX_PSET_NAME_LEN)

static MPI_Session own;
static MPI_Group world;
static bool is_open;

bool sessions_open_own(int *rank, int *ranks)
{
    MPI_Group self;
    MPI_Comm alone;
    is_open = PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &own) == MPI_SUCCESS;
    if (!is_open || PMPI_Group_from_session_pset(own, "mpi://WORLD", &world) != MPI_SUCCESS ||
        PMPI_Group_from_session_pset(own, "mpi://SELF", &self) != MPI_SUCCESS)
        return false;
    rank_maps_start(world);
    PMPI_Group_rank(world, rank);
    PMPI_Group_size(world, ranks);
    calls_are_concurrent = true;
    if (PMPI_Comm_create_from_group(self, "mpiprof", MPI_INFO_NULL, MPI_ERRORS_RETURN, &alone) ==
        MPI_SUCCESS) {
        requests_learn_shared(alone);
        PMPI_Comm_free(&alone);
    }
    PMPI_Group_free(&self);
    return true;
}

void sessions_close_own(void)
{
    if (!is_open)
        return;
    is_open = false;
    PMPI_Group_free(&world);
    PMPI_Session_finalize(&own);
}

#else

bool sessions_open_own(int *rank, int *ranks)
{
    (void)rank, (void)ranks;
    return false;
}

void sessions_close_own(void)
{
}

#endif
