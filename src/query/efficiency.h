/* Splits the summary's communication efficiency into serialisation and transfer, by a replay. */
#pragma once

#include "output/report/merge.h"
#include "query/replay.h"

/* From an object with `communication`, and a replay on an ideal network. */
json_t *serialisation_of(const json_t *efficiency, const struct replay_result *ideal);

/* Each is a merge_refiner, which leaves a run alone if the replay would take too long: for a job
 * that is ending, for a reader at a terminal, and for one who asked for a merge. */
bool split_efficiency_in_job(const struct run *run, struct merged *merged);
bool split_efficiency_if_quick(const struct run *run, struct merged *merged);
bool split_efficiency(const struct run *run, struct merged *merged);
