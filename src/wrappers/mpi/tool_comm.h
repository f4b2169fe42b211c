/* The tool communicator, and all that the ranks do together: choosing the folder, the start-up
 * handshake, comparing clocks, and the merge.
 *
 * Ranks communicate only if every one of them has the library. Then rank 0's settings govern, and
 * a rank that could not record still takes part. */
#pragma once

#include "analysis/engine/exchange_mpi.h"
#include "core/job/handshake.h"
#include "core/job/job.h"
#include "core/life/recording.h"
#include "merge/module.h"
#include "util/settings.h"

struct tool_comm {
    struct run_place place;
    struct handshake handshake;
    struct path shown_folder; /* As the user would type it. */
    MPI_Comm everyone, leaders;
    uint64_t merge, merge_timeout_ns, max_size_bytes;
    int64_t started_ns;
    bool nobody_records;
    struct mpi_exchange exchange; /* For the merge. */
};

/* The rank and the number of ranks must be set. Without `has_world`, ranks never communicate.
 * False if this rank has no folder, and so no part in the run. One rank prints `complaints`. */
bool tool_comm_form(struct tool_comm *tool_comm, bool has_world, const struct job *job,
                    const struct settings *settings, struct buffer *complaints);

/* Compares clocks, and lets the ranks leave MPI_Init together. `error` says why this rank is not
 * recording, if it is not. */
void tool_comm_start(struct tool_comm *tool_comm, const struct error *error);

/* Compares clocks again, closes the stream, merges the run or says how to, and bundles the streams.
 */
void tool_comm_finish(struct tool_comm *tool_comm);

/* Collective. NULL on every rank if any fails. One of those then has the reason in `error`. */
const struct merge_module *merge_module_load(struct exchange *exchange, struct error *error);
