/* Finds a program by the name that a user typed, as mpirun does: on the PATH, and then in the
 * working folder. */
#pragma once

#include "util/files.h"

/* False, with errno, if there is no such file that may be executed. */
bool program_find(const char *name, struct path *path);

/* The same, in these folders alone, which are listed as on the PATH. */
bool program_find_in(const char *folders, const char *name, struct path *path);

/* The loader preloads no library into a program that is either of these. */
bool program_is_static(const char *path);
bool program_is_privileged(const char *path);

/* Says why it was not found or did not start, from errno, and what to type instead. Returns -1. */
int program_explain_failure(const char *name, struct error *error);
