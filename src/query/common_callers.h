/* Where a function is called from, as far as all the stacks in which it was seen agree.
 *
 * A short MPI call has no stack. So this is all that can be said of the way that led to it. */
#pragma once

#include "analysis/symbols/frames.h"

struct common_callers {
    struct table functions;
};

struct common_callers common_callers_empty(void);
void common_callers_free(struct common_callers *callers);

/* Only the functions that are wanted are followed. The key is that of their frames. */
void common_callers_want(struct common_callers *callers, uint64_t function);

/* Learns of each wanted function in the stack. A parallel region has the name of the function that
 * holds it, but says nothing of who called that. */
void common_callers_see(struct common_callers *callers, struct stack stack);

/* Learns that these frames called that function. */
void common_callers_add(struct common_callers *callers, uint64_t function, struct stack outer);

/* The outermost frames that its stacks share. A frame has its line if they agree on that too.
 * `*is_whole` says whether the innermost of them is the function's only caller. */
struct stack common_callers_of(const struct common_callers *callers, uint64_t function,
                               bool *is_whole);
