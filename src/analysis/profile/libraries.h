/* Adds up one rank's sampled time by library. The program itself counts as one. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/symbols/frames.h"

struct libraries {
    struct table sums;
    uint64_t samples;
};

struct libraries libraries_open(void);

void libraries_add(struct libraries *libraries, struct stack stack, double ns);

/* Adds their rows to the table. */
void libraries_close(struct libraries *libraries, struct profile_table *table);
