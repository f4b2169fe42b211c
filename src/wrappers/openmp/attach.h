/* Finds the process's OpenMP runtimes, and sends their calls to the wrappers.
 *
 * As with MPI, each function's entry in the runtime's own symbol table is changed, and so are the
 * addresses that the loader has stored already. No name is added, and it makes no difference what
 * the runtime's file is called or who can see it. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Takes in the runtimes that were loaded since the last call. */
void openmp_attach(void);

/* Whether the environment lets threads be recorded. It can be asked before MPI_Init. */
bool openmp_is_wanted(void);

/* Whether the object is LLVM's runtime, or one like it. */
bool openmp_is_llvm(const struct link_map *object);
