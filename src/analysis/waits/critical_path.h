/* The critical path: back from the last rank to finish, and at the end of each wait over to the
 * location that ended it. */
#pragma once

#include "analysis/waits/waits.h"

struct path_leg {
    uint64_t location, from_ns; /* The key. */
    uint64_t length_ns;         /* Never zero. */
};

/* Collective. Reads a spool of struct wait_span. Opens `legs`, and puts each struct path_leg into
 * it at the worker that owns its location. */
void critical_path_find(const struct analysis *analysis, struct spool *waits, struct sorter *legs);
