/* Finds the MPI library among the process's objects. */
#pragma once

#include "core/loader/dynamic.h"

struct mpi_library {
    const struct link_map *object; /* NULL if the process has none. */
    const char *family;
    bool is_too_old; /* For MPI 3. */
};

/* The first of a known family, or else the first. An MPI that is linked into the program itself
 * does not count, since no call to it can be redirected. */
struct mpi_library mpi_library_find(void);
