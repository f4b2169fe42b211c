/* The adapters of this installation. Each is a folder with the wrappers that were built for one
 * MPI, the helper of `mpiprof merge` for it, and the file `about`. */
#pragma once

#include "util/files.h"
#include "util/pool.h"

#define ADAPTER_LIBRARY "libmpiprof-mpi.so"
#define ADAPTER_MERGE "mpiprof-merge"
#define ADAPTER_ADVICE "To add one, build and install this mpiprof again --with-mpi=/path/to/mpicc"

struct adapter {
    const char *folder;
    const char *family;
    const char *description; /* Such as "Open MPI 4.1.4". */
    const char *libraries; /* The real names of the files it was built with, each between spaces. */
};

struct adapters {
    struct array list; /* In rising order of their versions. */
    struct pool pool;
};

/* Leaves out those that another version of mpiprof has left behind. */
struct adapters adapters_read(void);
void adapters_free(struct adapters *adapters);

/* For an MPI library: the adapter that was built with it, or else the newest of its family, which
 * knows the most functions. NULL if there is none. */
const struct adapter *adapters_choose(const struct adapters *adapters, const char *family,
                                      const char *library);

bool adapter_was_built_with(const struct adapter *adapter, const char *library);

/* Appends their descriptions, with commas, or "none". */
void adapters_describe(const struct adapters *adapters, struct buffer *out);
