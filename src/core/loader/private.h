/* Loads the libraries that only the profiler is to see.
 *
 * The installation has its own copies of zstd and libunwind, under other names. So none
 * takes the place of the program's version, or shares its state. Their symbols stay out of the
 * program's scope, and they use none of the program's that has the same name. */
#pragma once

#include "util/common.h"
#include "util/error.h"

/* A handle for dlsym, or NULL. The library stays loaded. */
void *private_open(const char *name, struct error *error);
