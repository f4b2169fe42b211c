/* Follows a location through the whole run, divides its time among activities, and fills its
 * profiles. */
#pragma once

#include "analysis/blame/activities.h"
#include "analysis/blame/sync_intervals.h"
#include "analysis/waits/critical_path.h"

/* What the sweeps of a worker's locations read beside their events. */
struct sweep_input {
    struct sync_intervals sync_intervals;
    struct sorter legs;
    struct spool_reader *waits;
    const uint64_t *next_leg, *next_wait; /* Rows. */
    struct spool forks; /* In which regions the present rank's first thread began teams. */
};

/* Collective. Reads a spool of struct wait_span, until it is closed. */
void sweep_input_open(struct sweep_input *input, const struct analysis *analysis,
                      struct spool *waits);
void sweep_input_close(struct sweep_input *input);

/* The location's time in a region that was begun outside all others. */
struct top_region {
    uint64_t identity;
    uint64_t ns, useful_ns; /* Outside MPI. Both leave out the time in a region that it inherits. */
    uint64_t busy_ns;       /* Outside the calls among threads too. */
};

/* The instances of a region that were the innermost on some part of the critical path. */
struct path_region {
    uint64_t identity, count;
};

struct sweep {
    struct activities activities;
    struct profiles profiles;
    struct table own_waits, top_regions, path_regions;
};

/* Locations must come in rising order. False without memory. sweep_free is due in either case. */
bool sweep_location(struct sweep *sweep, struct location *location, struct sweep_input *input);
void sweep_free(struct sweep *sweep);

/* The width of the bins of utilization: 1 ms, doubled until few enough cover the run. */
uint64_t utilization_bin_ns(uint64_t wall_ns);
