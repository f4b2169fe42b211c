/* Finds a program by the name that a user typed, as mpirun does: on the PATH, and then in the
 * working folder. */
#pragma once

#include "util/files.h"

/* False, with errno, if there is no such file that may be executed. */
bool program_find(const char *name, struct path *path);

/* Says why it was not found or did not start, from errno, and what to type instead. Returns -1. */
int program_explain_failure(const char *name, struct error *error);
