/* Names the frames of one rank's stacks, as the report names its functions. */
#pragma once

#include "output/export/export.h"

struct frames {
    const struct rank *rank;
    struct symbols *symbols;
    struct table places;
    struct array known; /* The names at each place. */
    struct pool pool;
};

void frames_init(struct frames *frames, struct export *export, const struct rank *rank);
void frames_free(struct frames *frames);

/* Appends to an array of `const char *` the functions of a stack whose code addresses come
 * innermost first. The names come outermost first, with inlined ones. Equal names have equal
 * pointers. */
void frames_name(struct frames *frames, const uint64_t *code_addresses, size_t depth,
                 struct array *names);
