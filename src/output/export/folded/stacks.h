/* Adds up the time of equal stacks, and writes them folded: "outer;inner 1234". */
#pragma once

#include "output/export/export.h"

struct stacks {
    struct export *export;
    struct table lines;
    struct buffer texts, scratch;
};

void stacks_open(struct stacks *stacks, struct export *export);

/* Writes what is still held. */
void stacks_close(struct stacks *stacks);

/* `names` holds `const char *`, outermost first. When memory is full, what is held is written, so
 * a stack may get several lines. */
void stacks_add(struct stacks *stacks, const struct array *names, double ns);
