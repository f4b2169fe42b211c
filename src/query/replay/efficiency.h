/* Splits the summary's communication efficiency into serialisation and transfer, by a replay. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "query/replay/replay.h"

/* From a replay in which calls cost nothing. Unknown for a run that takes no time. */
double serialisation_of(const struct pop_factors *factors, const struct replay_result *ideal);
double transfer_of(const struct replay_result *ideal);

/* Sets both for the run and for each executable. */
void split_efficiency(struct run_summary *summary, const struct replay_result *ideal);
