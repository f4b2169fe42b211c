/* Calling contexts, and the time that belongs to each.
 *
 * A context is what is kept of a stack: the function that ran, the library function that the user's
 * code called to get there, and the user's own functions above that. Each of those is kept once,
 * and only the innermost few, so recursion adds nothing. Keys are the same on all ranks. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/profile/activity_class.h"

#define MAX_CONTEXT_CALLERS 8

/* One of the user's functions, at the line where it calls the next. */
struct caller {
    uint64_t key;   /* Of it together with its own callers. */
    uint64_t outer; /* The key of those, or zero. */
    uint64_t line;  /* If that is not known, the function's. */
    uint64_t function_line;
    const char *function, *file;
};

enum context_measure {
    CONTEXT_TIME,  /* On any thread. */
    CONTEXT_PATH,  /* On the critical path. */
    CONTEXT_BLAME, /* The waiting that it causes. */
    CONTEXT_MEASURES
};

/* Its texts are never NULL. */
struct context {
    uint64_t key;
    uint64_t callers; /* The key of the innermost, or zero. */
    uint64_t class;   /* enum activity_class */
    uint64_t is_own;  /* The function is the user's. */
    uint64_t action;  /* enum kernel_action */
    uint64_t line;

    uint64_t samples;
    uint64_t ns[CONTEXT_MEASURES];
    uint64_t most_blame_ns, most_blamed_rank; /* Of one group of waits. */

    const char *function, *module, *file; /* With `line`, the names of the function's row. */
    /* What a sentence calls the function: memcpy for __memcpy_avx_unaligned. Empty if it has no
     * name. */
    const char *routine, *library;
    const char *entry, *entry_library; /* What the user's code called, unless it ran itself. */
    const char *io_file;               /* The series of files that the action concerns. */
};

struct contexts {
    struct table all, callers;
    struct pool pool;
};

void contexts_init(struct contexts *contexts);
void contexts_free(struct contexts *contexts);

/* Adds its sums to those of the context with its key. False if that is new and there is no room. */
bool contexts_add(struct contexts *contexts, const struct context *context);

/* The same for a context of another table, together with its callers. */
bool contexts_copy(struct contexts *contexts, const struct contexts *from,
                   const struct context *context);

/* Fills in the caller's key, and returns that. */
uint64_t contexts_add_caller(struct contexts *contexts, struct caller caller);

/* The key of the context for time that has this name and no stack. */
uint64_t contexts_stand_in(struct contexts *contexts, const char *name);

void contexts_add_time(struct contexts *contexts, uint64_t key, enum context_measure measure,
                       uint64_t ns);
void contexts_add_blame(struct contexts *contexts, uint64_t key, uint64_t rank, uint64_t ns);

/* NULL for the key zero. */
const struct caller *caller_at(const struct contexts *contexts, uint64_t key);

/* The names of its function. */
struct profile_row context_row(const struct context *context);

/* "step (app.c:12) < main (app.c:40)", or "". */
const char *callers_text(const struct contexts *contexts, uint64_t key, struct pool *pool);

/* Appends one function to such a text. */
void put_caller(const char *function, const char *file, uint64_t line, struct buffer *text);

extern const struct reduction contexts_reduction;
