/* What a run says of how its program was called. `arguments` is /proc/self/cmdline. */
#pragma once

#include "util/buffer.h"

/* For an interpreter, the script. */
const char *program_name(struct cursor arguments);
