/* Plays a run again with changed durations, to see when it would end. Each worker writes the
 * scripts of its own ranks, and then all are played together. */
#pragma once

#include "query/replay/script_writer.h"

/* Of the part in which all ranks were traced. */
struct replay_result {
    int64_t measured_ns, predicted_ns;
    int64_t error_ns; /* Of a prediction from slices. */
    int64_t local_ns; /* With COSTS_LOCAL: what the calls of all locations still cost. */
};

/* Collective, and the result is the same on all. Failures go to the worker. */
struct replay_result replay_run(struct shares *shares, const struct replay_changes *changes);
