/* What the command knows of mpirun, srun and their like. */
#pragma once

#include <stdbool.h>

#include "util/adapters.h"
#include "util/buffer.h"

/* Whether this process is one of several that a launcher started. */
bool is_launched(void);

/* The adapter whose MPI can join the job that this process is in. NULL if there is none. */
const struct adapter *launcher_adapter(const struct adapters *adapters);

bool is_launcher(const char *program);

/* Fills the empty `out` with a launcher's command line, which ends with NULL, with `inserted`
 * before each program that it starts. Only its outline, unless it is certain which words those are.
 */
void line_with_command(char *const *words, const char *inserted, struct buffer *out);
