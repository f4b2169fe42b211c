/* All that the ranks do together: one folder, one verdict, clock comparisons and the merge.
 *
 * Ranks communicate only if every one of them has the library. Then rank 0's settings govern, and
 * a rank that could not record still takes part. */
#pragma once

#include "analysis/exchange_mpi.h"
#include "core/process/job.h"
#include "core/process/verdict.h"
#include "core/record/recording.h"
#include "util/settings.h"

struct team {
    struct run_place place;
    struct verdict verdict;
    struct path shown_folder; /* As the user would type it. */
    MPI_Comm everyone, leaders;
    uint64_t merge, merge_timeout_ns;
    bool nobody_records;
    struct mpi_exchange exchange; /* For the merge. */
};

/* The rank and the number of ranks must be set. Without `has_world`, ranks never communicate.
 * False if this rank has no folder, and so no part in the run. One rank prints `complaints`. */
bool team_form(struct team *team, bool has_world, const struct job *job,
               const struct settings *settings, struct buffer *complaints);

/* Compares clocks, and lets the ranks leave MPI_Init together. `error` says why this rank is not
 * recording, if it is not. */
void team_start(struct team *team, const struct error *error);

/* Compares clocks again, closes the stream, and merges the run or says how to. */
void team_finish(struct team *team);
