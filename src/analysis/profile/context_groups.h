/* Gathers calling contexts under the user's function that answers for them.
 *
 * A group is one of the user's functions, with its own code and the libraries that it calls. It is
 * split by what it calls, or by its callers, where the blame lies with only some of those. For
 * the other measures, each call of a library is a group of its own. Code that none of the user's
 * functions leads to is grouped by library. */
#pragma once

#include "analysis/profile/contexts.h"

struct named_line {
    const char *function, *file;
    uint64_t line;
};

/* Its texts are "" where there is nothing to say, and last while the contexts and the pool do. */
struct context_group {
    uint64_t key;
    enum activity_class class;
    uint64_t samples, ns[CONTEXT_MEASURES];
    const char *stand_in; /* If it is all the time of that name. The rest then describes most. */

    struct named_line place, called_from; /* In the user's code. */
    /* What most of it is spent in, unless that is the code of `place` itself. */
    const char *routine, *library, *through, *entry_library;
    bool is_nameless; /* Most of it is the user's code, and has no symbols. */
    uint64_t action;
    const char *io_file;

    const char *subject; /* What whatif knows it by, and the part of that which it is. */
    double share_of_subject;
};

/* Which group a context went to. */
struct membership {
    uint64_t context, group;
};

/* Returns the struct context_group that have most of the measure, largest first, and at most so
 * many. Adds a struct membership for each of their contexts to `members`, unless that is NULL. */
struct array contexts_group(const struct contexts *contexts, enum context_measure measure,
                            size_t most, struct array *members, struct pool *pool);

/* The same description, for all that is spent in one library. */
struct context_group contexts_of_library(const struct contexts *contexts,
                                         enum context_measure measure, const char *library);

/* The user's function under which nearly all the blame for work lies, though much other work does
 * not. Its name is "" if there is none. */
struct named_line contexts_blamed_branch(const struct contexts *contexts);
