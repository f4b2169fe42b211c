/* Finds placements that cost time: ranks that are not bound, and ranks or threads that share cores.
 * `ranks` holds struct rank_row. */
#pragma once

#include "analysis/profile/run_facts.h"

void warn_of_crowding(const struct array *ranks, const char *mpi_library,
                      struct warnings *warnings);

/* Those that cannot have a core each, as a set of util/ranges.h that the caller frees. */
struct array ranks_sharing_cores(const struct array *ranks);

/* Some ranks of one host that are confined to the same CPUs. */
struct crowd {
    const struct rank_row *row; /* The one that may use all of those. */
    uint64_t ranks, threads, cpus;
};

/* The ranks whose busy threads, with those of their neighbours, outnumber their CPUs and wait for
 * them, as such a set. If there are any, `worst` gets those with the most threads to a CPU. */
struct array ranks_with_crowded_threads(const struct array *ranks, struct crowd *worst);

/* What to do about it, as a phrase that begins with "running" or "giving". */
void put_crowd_remedy(const struct crowd *crowd, const char *mpi_library, struct buffer *text);
