/* Loads the adapter for the process's MPI, and puts it between the program and that library. */
#pragma once

#include <stdbool.h>

/* Does so if it is not done, and otherwise takes in what was loaded since. With nothing new it
 * costs next to nothing. It prints nothing, and keeps errno. */
void attach(void);

/* For a process that is about to open MPI. Unless an adapter is attached, the first rank says why,
 * once. Returns whether one is. */
bool attach_or_explain(void);
