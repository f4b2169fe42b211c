/* The critical path of a job that is still running, an epoch at a time. Each rank is a worker.
 *
 * An epoch runs from one meeting of all ranks to the next, and only its own events are read. */
#pragma once

#include "analysis/engine/exchange.h"
#include "analysis/model/profile_table.h"
#include "trace/reader.h"

struct running_path;

/* NULL without memory. */
struct running_path *running_path_create(const struct run *run, uint32_t rank);
void running_path_destroy(struct running_path *path);

struct epoch_end {
    uint64_t from_ticks, to_ticks; /* The first is zero for the start of the run. */
    uint64_t stream_bytes;         /* Zero if the rank has no events to give. */
    struct buffer open_chunks;     /* Blocks, which are taken over. */
};

/* Collective. Adds an epoch, and replaces every worker's `regions` by the path's so far, largest
 * first. `path` may be NULL. If it fails, it does on all workers, and for good. */
int running_path_extend(struct running_path *path, struct exchange *exchange, struct epoch_end *end,
                        struct profile_table *regions, struct error *error);
