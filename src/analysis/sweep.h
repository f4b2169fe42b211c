/* Follows a strand through the whole run, and fills a profile for each question asked of it. */
#pragma once

#include "analysis/critical_path.h"
#include "analysis/delays.h"

/* How long the strand itself waited in one group, within its stretches as the late one of another.
 */
struct own_wait {
    uint64_t path;
    struct wait_group waited_in;
    uint64_t ns;
};

/* The strand's time in a region that was begun outside all others. */
struct top_region {
    uint64_t identity, ns, useful_ns;
};

/* The instances of a region that were the innermost on some part of the critical path. */
struct path_region {
    uint64_t identity, count;
};

struct sweep {
    struct activities activities;
    struct questions questions;
    struct table own_waits, top_regions, path_regions;
};

/* What blame and the critical path ask about a worker's strands. */
struct sweep_input {
    struct delays delays;
    struct sorter legs;
    const struct path_leg *next_leg;
};

/* Collective. Reads a spool of struct wait. */
void sweep_input_open(struct sweep_input *input, const struct scene *scene, struct spool *waits);
void sweep_input_close(struct sweep_input *input);

/* Strands must come in rising order. False without memory. sweep_free is due in either case. */
bool sweep_strand(struct sweep *sweep, struct strand *strand, struct sweep_input *input);
void sweep_free(struct sweep *sweep);

/* The width of the bins of utilization: 1 ms, doubled until few enough cover the run. */
uint64_t utilization_bin_ns(uint64_t wall_ns);
