/* Finds mpiprof's other files from where this code was loaded, so that a prefix can be moved. */
#pragma once

#include "util/files.h"

int installed_library(struct path *path, struct error *error);

int installed_python_module(struct path *path, struct error *error);

/* A program of libexec/mpiprof. */
int installed_helper(const char *name, struct path *path, struct error *error);
