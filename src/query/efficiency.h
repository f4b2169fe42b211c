/* Splits the summary's communication efficiency into serialisation and transfer, by a replay. */
#pragma once

#include "analysis/summary/merged.h"
#include "query/replay.h"

/* From a replay on an ideal network. Unknown for a run that takes no time. */
double serialisation_of(const struct pop_factors *factors, const struct replay_result *ideal);
double transfer_of(const struct replay_result *ideal);

/* Each changes the summary in memory, and returns whether it did. It leaves a run alone if the
 * replay would take too long: for a job that is ending, for a reader at a terminal, and for one who
 * asked for a merge. For the last two, that depends on the summary alone. */
bool split_efficiency_in_job(const struct run *run, struct merged *merged);
bool split_efficiency_if_quick(const struct run *run, struct merged *merged);
bool split_efficiency(const struct run *run, struct merged *merged);
