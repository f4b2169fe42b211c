/* Shares of a run, and the times that they rest on, from the summary's JSON. The text and the page
 * both take theirs from here. */
#pragma once

#include "output/report/json.h"

/* The length of the run less the rank's pauses, and its sum, which "% of run" is a share of. */
double rank_recorded_seconds(const json_t *summary, const json_t *rank);
double summary_rank_seconds(const json_t *summary);

/* Polling, and waiting in MPI_Finalize for the last rank, count as time in MPI. */
double rank_mpi_seconds(const json_t *rank);
double summary_mpi_share(const json_t *summary);

/* The sum of all waits, and the time in which waits can have been seen, over all threads. */
double summary_wait_seconds(const json_t *summary);
double summary_watched_seconds(const json_t *summary);

#define NO_SHARE (-1.0)

/* Whether some MPI calls went unrecorded, so that their time passes for computing. */
bool summary_misses_calls(const json_t *summary);

/* The one over the other. NO_SHARE if waits were not measured, or not all, or if next to nothing
 * was traced. */
double summary_wait_share(const json_t *summary);

/* Of the time outside pauses. Exactly 1 unless a window or the size cap has left some out. */
double summary_traced_share(const json_t *summary);

double summary_paused_share(const json_t *summary);

/* What a mean over ranks is divided by. */
double summary_readable_ranks(const json_t *summary);
