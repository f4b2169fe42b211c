/* A command as a run stores it: quoted for a shell, without secrets, and of bounded length. */
#pragma once

#include "util/buffer.h"
#include "util/pool.h"

/* Each of `arguments` ends with a NUL. The first is the program. */
const char *command_line(struct cursor arguments, struct pool *pool);

/* The same, from a line that an earlier version may have stored with its secrets. */
const char *command_line_cleaned(const char *stored, struct pool *pool);
