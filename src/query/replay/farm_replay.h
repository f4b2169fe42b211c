/* Hands out a farm's tasks afresh.
 *
 * In a replay each message keeps its receiver, but a faster worker would take more tasks. So the
 * changes that fall in a farm are kept out of the replay, and a queue is simulated instead: the
 * master takes the earliest request, and gives that worker the next task. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "query/replay/shares.h"

struct farm_replay {
    struct shares *shares;
    const struct analysed_location *master;
    struct array requests; /* In the order that the master took them. */
    struct table workers;
    size_t served;   /* The request that the master has come to in the replay. */
    double named_ns; /* Of the intervals that it has taken. */
};

/* Failures go to the trace's error. */
void farm_replay_open(struct farm_replay *farm, struct shares *shares,
                      const struct farm_summary *summary);

/* Does nothing to a struct of zeros. */
void farm_replay_close(struct farm_replay *farm);

/* Takes the change to an interval that lies in a task, or in the master's serving. It must be
 * offered each of a location's in turn. A struct of zeros takes none. */
bool farm_replay_takes(struct farm_replay *farm, const struct interval *interval, double named_ns,
                       double change_ns);

/* How much longer the farm lasts with those changes. False if the queue, without them, does not
 * last as long as the farm did. */
bool farm_replay_finish(struct farm_replay *farm, double *change_ns);
