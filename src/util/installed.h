/* Finds mpiprof's other files from where this code was loaded, so that a prefix can be moved. */
#pragma once

#include "util/common.h"
#include "util/files.h"

/* In a build without MPI, the error says so. */
int installed_library(struct path *path, struct error *error);

enum installed_place {
    IN_BIN,
    IN_HELPERS, /* libexec/mpiprof */
    IN_PARTS,   /* lib/mpiprof */
    IN_PYTHON,
    IN_LIB
};

int installed_file(enum installed_place place, const char *name, struct path *path,
                   struct error *error) OFFERED(installed_file);
