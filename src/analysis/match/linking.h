/* Reads every rank's events once, and links its messages and collectives with the other ranks'. */
#pragma once

#include "analysis/engine/warnings.h"
#include "analysis/match/instances.h"
#include "analysis/match/matcher.h"

/* Each link, pair and instance is visited on one worker. A function may be NULL. Links and
 * instances that have an untimed side are left out. */
struct link_visitor {
    void (*links)(void *context, const struct link_batch *links);
    void (*pair)(void *context, const struct pair *pair);
    void (*instance)(void *context, const struct instance *instance);
    void *context;
    unlinked_visitor *unlinked;
};

struct link_counts {
    struct message_counts messages;
    struct instance_counts collectives;
};

/* Collective. Returns this worker's counts. Damaged streams are named in `warnings`. */
struct link_counts linking_run(struct worker *worker, const struct link_visitor *visitor,
                               struct warnings *warnings);
