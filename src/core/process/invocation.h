/* What a run says of how its program was called. `arguments` is /proc/self/cmdline. */
#pragma once

#include "util/buffer.h"
#include "util/pool.h"

/* For an interpreter, the script. */
const char *program_name(struct cursor arguments);

/* As it could be typed again. */
const char *command_line(struct cursor arguments, struct pool *pool);
