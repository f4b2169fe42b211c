/* What an ELF file says of itself, and of the libraries that it would load. Nothing is run. */
#pragma once

#include "util/array.h"
#include "util/pool.h"

struct binary {
    const char *path; /* For a library that was not found, its name. */
    bool has_open_mpi_landmark, has_mpich_landmark, has_mpi_3;
    const char *soname;
    bool is_missing;
    bool is_elf;
    bool is_foreign; /* Made for another processor. */
    bool needs_libraries;
    bool defines_mpi, calls_mpi;
};

/* Appends a struct binary for the file, and then for each library that the loader would bring in
 * with it, in this environment. */
void binaries_load(struct array *binaries, const char *path, struct pool *pool);

/* The one that implements MPI, chosen as the library would in a job. NULL if there is none. */
const struct binary *binaries_mpi(const struct array *binaries, const char **family);
