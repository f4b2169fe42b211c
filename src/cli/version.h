/* What `mpiprof --version` says: the version, the MPI library and the optional parts. */
#pragma once

#include <stdio.h>

void print_version(FILE *out);
