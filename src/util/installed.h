/* Finds mpiprof's other files from where this code was loaded, so that a prefix can be moved. */
#pragma once

#include "util/files.h"

/* In a build without MPI, the error says so. */
int installed_library(struct path *path, struct error *error);

int installed_python_module(struct path *path, struct error *error);

/* A program of libexec/mpiprof. */
int installed_helper(const char *name, struct path *path, struct error *error);

/* The same, for one whose ranks talk through MPI. In a build without MPI, the error says so. */
int installed_mpi_helper(const char *name, struct path *path, struct error *error);
