/* The critical path: back from the last rank to finish, and at the end of each wait over to the
 * strand that ended it. */
#pragma once

#include "analysis/waits.h"

struct path_leg {
    uint64_t strand, from_ns; /* The key. */
    uint64_t length_ns;       /* Never zero. */
};

/* Collective. Reads a spool of struct wait_span. Opens `legs`, and puts each struct path_leg into
 * it at the worker that owns its strand. */
void critical_path_find(const struct scene *scene, struct spool *waits, struct sorter *legs);
