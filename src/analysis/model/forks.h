/* Continues the stacks of OpenMP's workers into those that forked their regions.
 *
 * A worker's own stack ends with the function that the runtime called, which is its *root*.
 * symbols/fork_search.h finds the stacks that lead to each root. */
#pragma once

#include "trace/sample.h"
#include "util/table.h"

/* One of the stacks that lead to a root, and for how long it was seen. */
struct forker {
    uint64_t stack, ns;
};

/* From then on, that stack leads to the root. */
struct fork_turn {
    uint64_t from_ticks, stack;
};

struct fork_root {
    uint64_t function; /* The key of a struct frame. */
    struct array forkers, turns;
    uint64_t ns, thread;
    bool is_untimed; /* Its turns say nothing, so its forkers share each sample. */
};

/* A code address at which a worker's stack was in a root. */
struct root_address {
    uint64_t code_address, function;
    uint64_t runtime; /* The code address that called it. */
};

/* For a construct that lies in code without a name. */
struct site_name {
    uint64_t site;
    const char *function;
};

struct forks {
    bool is_searched;
    struct table roots, addresses, site_names;
    struct table frames; /* A stack is one more than the position of its innermost frame. */
    size_t turns;        /* Of all roots. */
};

struct forks forks_empty(void);
void forks_free(struct forks *forks);

/* NULL without memory. Other roots may move. */
struct fork_root *forks_root(struct forks *forks, uint64_t function);

/* The stack of these code addresses, innermost first, below the stack `outer`, which may be zero.
 * Zero if there is no room for it. */
uint64_t forks_stack(struct forks *forks, const uint64_t *frames, size_t depth, uint64_t outer);

/* Notes that the stack leads to the root for so long from then on. Zero ticks are an unknown time.
 */
void forks_add(struct forks *forks, struct fork_root *root, uint64_t thread, struct forker forker,
               uint64_t from_ticks);

/* Visits a worker's sample with its whole stack. One that stands for many may come in parts. */
void forks_continue(const struct forks *forks, const struct sample *sample,
                    void (*visit)(void *context, const struct sample *sample), void *context);

/* The name that stands in for that of the site's function, or else `own`. */
const char *forks_site_name(const struct forks *forks, uint64_t site, const char *own);
