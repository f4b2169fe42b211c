#include "wrappers/mpi/status.h"

bool error_is_truncation(int code)
{
    int class = MPI_SUCCESS;
    PMPI_Error_class(code, &class);
    return class == MPI_ERR_TRUNCATE;
}
