/* Shares of a run, and the times that they rest on, from the summary's JSON. The text and the page
 * both take theirs from here. */
#pragma once

#include "report/json.h"

/* The length of the run less the rank's pauses, and its sum, which "% of run" is a share of. */
double rank_recorded_seconds(const json_t *summary, const json_t *rank);
double summary_rank_seconds(const json_t *summary);

/* Polling, and waiting in MPI_Finalize for the last rank, count as time in MPI. */
double rank_mpi_seconds(const json_t *rank);
double summary_mpi_share(const json_t *summary);

/* The sum of all waits, and its share of the time in which waits can have been seen. */
double summary_wait_seconds(const json_t *summary);
double summary_wait_share(const json_t *summary);
