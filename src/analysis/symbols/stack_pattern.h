/* Picks out the stacks that lie in a function, in a library, or on a call path such as
 * "memcpy < repack (halo.c:88) < step". */
#pragma once

#include "analysis/symbols/frames.h"

#define CALLED_BY " < "
#define MAX_PATTERN_STEPS 16

struct pattern_step {
    const char *function;
    uint64_t line; /* Zero for any. */
};

/* On a call path, the first step may also be a library or its function. Each other step is the next
 * of the user's functions. */
struct stack_pattern {
    size_t count;
    struct pattern_step steps[MAX_PATTERN_STEPS];
    const char *file; /* Of a single function, or NULL for any. */
    bool is_library;
    struct pool pool;
};

void stack_pattern_read(struct stack_pattern *pattern, const char *name);
void stack_pattern_free(struct stack_pattern *pattern);

/* Whether it starts with [off-CPU], and so is for the samples of blocked threads. */
bool stack_pattern_is_blocked(const struct stack_pattern *pattern);

bool stack_pattern_fits(const struct stack_pattern *pattern, struct stack stack);

/* Whether a name that the user gave means this function. C++ parameters may be left out. */
bool function_is_named(const char *function, const char *name);
