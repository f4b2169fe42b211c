/* Corrects what the loader has made of the names that this library exports. */
#pragma once

#include <stdbool.h>

#include "core/loader/patch.h"

/* These are the only names of MPI that this library has. A constructor may call them before
 * anything else tells of MPI, and they keep a linker with --as-needed from dropping -lmpiprof. */
#define OPENINGS(EACH)                                                                             \
    EACH(MPI_Init)                                                                                 \
    EACH(MPI_Init_thread)                                                                          \
    EACH(mpi_init_)                                                                                \
    EACH(mpi_init_thread_)                                                                         \
    EACH(mpi_init_f08_)                                                                            \
    EACH(mpi_init_thread_f08_)

bool is_opening(const char *name);

/* The first definition in another library, whatever its scope. NULL if there is none. */
void *find_elsewhere(const char *name);

/* In the objects that were loaded since the last call: a weak reference to an opening that only
 * this library has becomes null, and a plugin with RTLD_DEEPBIND gets our stand-ins for glibc's
 * functions like all other code. */
void rebind_new_objects(void);

/* Takes the openings out of this library's symbol table, once MPI's own lead to the wrappers. For
 * loaded_hold. */
void hide_openings(struct patch *patch);
