/* Shares of a run, and the times that they rest on. The text and the page both take theirs from
 * here. */
#pragma once

#include "analysis/summary/run_summary.h"

/* The length of the run less the rank's pauses, and its sum. */
double rank_recorded_seconds(const struct run_summary *summary, const struct rank_summary *rank);
double summary_rank_seconds(const struct run_summary *summary);

/* What "% of run" is a share of: for MPI's calls, the time of the threads that make any, and for
 * the program's code, that of all threads that work. */
double rank_calling_seconds(const struct run_summary *summary, const struct rank_summary *rank);
double summary_calling_seconds(const struct run_summary *summary);
double summary_thread_seconds(const struct run_summary *summary);

/* Polling, and waiting in MPI_Finalize for the last rank, count as time in MPI. */
double rank_mpi_seconds(const struct rank_summary *rank);
double summary_mpi_share(const struct run_summary *summary);

/* The sum of all waits, and the time in which waits can have been seen, over all threads. */
double summary_wait_seconds(const struct run_summary *summary);
double summary_watched_seconds(const struct run_summary *summary);

/* The waits of the kind that has this name. */
double summary_wait_seconds_of(const struct run_summary *summary, const char *name);

/* The share of the run in loops that may work or wait. From this much on, it matters. */
double summary_unclear_share(const struct run_summary *summary);
#define MIN_UNCLEAR_SHARE 0.02

#define NO_SHARE (-1.0)

/* The share of the run that is spent in calls that have not returned. Zero if it is negligible. */
double summary_unreturned_share(const struct run_summary *summary);

/* Waits over the time in which they can have been seen. NO_SHARE if waits were not measured, or not
 * all, if next to nothing was traced, or if the run hangs for longer than its waits that ended. */
double summary_wait_share(const struct run_summary *summary);

/* Of the time outside pauses. Exactly 1 unless a window or the size cap has left some out. */
double summary_traced_share(const struct run_summary *summary);

/* Of the watched time, in a thinned trace: the calls whose waiting is not known. */
double summary_unmeasured_share(const struct run_summary *summary);
#define MIN_UNMEASURED_SHARE 0.01

double summary_paused_share(const struct run_summary *summary);

/* What a mean over ranks is divided by. */
double summary_readable_ranks(const struct run_summary *summary);

/* Whether it was recorded from the program's start, and not from MPI_Init. */
static inline bool summary_is_serial(const struct run_summary *summary)
{
    return summary->run.ranks == 1 && !*summary->run.mpi_library;
}
