/* Finds mpiprof's other files from where this code was loaded, so that a prefix can be moved. */
#pragma once

#include "util/common.h"
#include "util/files.h"

/* In a build without MPI, the error says so. */
int installed_library(struct path *path, struct error *error);

int installed_command(struct path *path, struct error *error) OFFERED(installed_command);
int installed_python_module(struct path *path, struct error *error);

/* A program of libexec/mpiprof. */
int installed_helper(const char *name, struct path *path, struct error *error)
    OFFERED(installed_helper);

/* A file or folder of lib/mpiprof. */
int installed_part(const char *name, struct path *path, struct error *error);
