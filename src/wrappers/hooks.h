/* What an adapter shows to the library that loads it. */
#pragma once

#include <stddef.h>

/* A function of MPI or of its Fortran bindings, and the wrapper that is to get its calls. */
struct hook {
    const char *name;
    void *wrapper;
    void **next; /* Where the wrapper finds the function that it passes them on to. */

    /* For MPI_x, the wrapper of PMPI_x. It gets the calls that go past another tool's MPI_x. */
    void *bypass;
};

/* Each list ends with zeros. */
struct hooks {
    const struct hook *functions, *bindings;
};

#define HOOKS_NAME "mpiprof_own_hooks"
extern const struct hooks mpiprof_own_hooks;
