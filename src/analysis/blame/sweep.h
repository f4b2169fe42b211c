/* Follows a location through the whole run, and fills a profile for each question asked of it. */
#pragma once

#include "analysis/blame/agenda.h"

/* How long the location itself waited in one group, within its stretches as the late one of
 * another.
 */
struct own_wait {
    uint64_t path;
    struct wait_group waited_in;
    uint64_t ns;
};

/* The location's time in a region that was begun outside all others. */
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

/* Locations must come in rising order. False without memory. sweep_free is due in either case. */
bool sweep_location(struct sweep *sweep, struct location *location, struct agenda_input *input);
void sweep_free(struct sweep *sweep);
