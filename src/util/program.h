/* Finds a program by the name that a user typed, as mpirun does: on the PATH, and then in the
 * working folder. */
#pragma once

#include "util/files.h"

/* False, with errno, if there is no such file that may be executed. */
bool program_find(const char *name, struct path *path);

/* The same, in these folders alone, which are listed as on the PATH. */
bool program_find_in(const char *folders, const char *name, struct path *path);

bool program_is_privileged(const char *path);

/* Why the loader will preload no library into it, as the rest of a sentence. NULL if it will. */
const char *program_obstacle(const char *path);

/* Whether the text occurs in its file. */
bool program_mentions(const char *path, const char *text);

/* Says why it was not found or did not start, from errno, and what to type instead. Returns -1. */
int program_explain_failure(const char *name, struct error *error);
