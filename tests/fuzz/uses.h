/* What the commands do with a merged run. */
#pragma once

#include "merge/merge.h"

/* Does one of those things, whichever `choice` picks, and throws the result away. */
void use_run(const struct run *run, struct merged *merged, size_t choice);
