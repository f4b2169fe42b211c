/* What the command knows of mpirun, srun and their like. */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"
#include "util/error.h"

/* Whether this process is one of several that a launcher started. */
bool is_launched(void);

/* Replaces this process by the MPI program in which the launcher's ranks work together. It fills in
 * the first of the words, which end with NULL. It returns only after a failure. */
void launcher_become_helper(const char **words, struct error *error);

bool is_launcher(const char *program);

/* Fills the empty `out` with a launcher's command line, which ends with NULL, with `inserted`
 * before each program that it starts. Only its outline, unless it is certain which words those are.
 */
void line_with_command(char *const *words, const char *inserted, struct buffer *out);
