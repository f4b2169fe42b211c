#include "util/mpi_family.h"

#include <string.h>

#include "util/common.h"
#include "util/files.h"
#include "util/text.h"

/* Libraries of every family define MPI_Abi_get_version, so only its name tells the standard one. */
const char *mpi_family_of(const struct mpi_traits *traits)
{
    if (strstr(path_base(traits->path), "mpi_abi"))
        return FAMILY_STANDARD;
    if (traits->has_open_mpi_landmark)
        return FAMILY_OPEN_MPI;
    if (traits->has_mpich_landmark)
        return FAMILY_MPICH;
    return traits->is_beside_open_mpi_core ? FAMILY_OPEN_MPI_6 : FAMILY_OTHER;
}

/* Cray's are libmpi_cray, libmpi_gnu_123, libmpifort_cray and so on. A wheel has libmpi-HASH. */
bool is_mpi_file(const char *path)
{
    return text_starts_with_any(
        path_base(path), WORDS("libmpi.", "libmpi_", "libmpi-", "libmpich", "libmpifort", "libpmpi",
                               OPEN_MPI_CORE, "mca_", "libmca_", "libopen-", "libpmi", "libpals",
                               "libuc", "libfabric", "libcxi", "libpsm", "libevent"));
}
