/* Reads every rank's events once, and links its messages and collectives with the other ranks'. */
#pragma once

#include "analysis/engine/warnings.h"
#include "analysis/match/instances.h"
#include "analysis/match/matcher.h"

struct link_counts {
    struct message_counts messages;
    struct instance_counts collectives;
};

/* Collective. Returns this worker's counts. Damaged streams are named in `warnings`. */
struct link_counts linking_run(struct worker *worker, const struct link_visitor *visitor,
                               struct warnings *warnings);
