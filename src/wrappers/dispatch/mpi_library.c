#include "wrappers/dispatch/mpi_library.h"

#include <string.h>

#include "core/loader/loaded.h"
#include "util/files.h"
#include "util/mpi_family.h"
#include "util/text.h"

static void search(void *result)
{
    struct mpi_library *found = result;
    bool has_open_mpi_core = false;
    LOADED_EACH (object)
        has_open_mpi_core |= text_starts_with(path_base(object->l_name), OPEN_MPI_CORE);
    LOADED_EACH (object) {
        if (!*object->l_name || !dynamic_symbol(object, MPI_LANDMARK))
            continue;
        const char *family = mpi_family_of(
            &(struct mpi_traits){object->l_name, dynamic_symbol(object, OPEN_MPI_LANDMARK),
                                 dynamic_symbol(object, MPICH_LANDMARK), has_open_mpi_core});
        const bool is_known = strcmp(family, FAMILY_OTHER) != 0;
        if (is_known || !found->object)
            *found = (struct mpi_library){object, family, !dynamic_symbol(object, MPI_3_LANDMARK)};
        if (is_known)
            return;
    }
}

struct mpi_library mpi_library_find(void)
{
    struct mpi_library found = {0};
    loaded_hold(search, &found);
    return found;
}
