/* What the two halves of the folded format share: time in MPI calls, and time outside them. */
#pragma once

#include "output/export/folded/stacks.h"

struct folded {
    struct export *export;
    struct stacks stacks;
    const struct rank *rank;
    struct table sites; /* What folded_add_calls leaves to folded_add_sites. */
};

/* What a thread's events say of the window. */
struct thread_time {
    uint64_t mpi_ns;
    uint64_t paused_ns, untraced_ns;
    struct window last_gap;
};

/* Adds the calls whose callers were recorded. */
struct thread_time folded_add_calls(struct folded *folded, const struct thread_facts *thread);

/* Adds the rank's other calls, after all its threads. */
void folded_add_sites(struct folded *folded, bool has_untraced);

struct site_time {
    uint64_t call, site;
    uint64_t traced_ns; /* Of all its calls that have events. */
    uint64_t left_ns;   /* Of those that are in no stack yet. */
};

/* Whether the window is the whole run, which totals and all samples then stand for. */
static inline bool folded_is_whole(const struct folded *folded)
{
    return window_is_whole(folded->export->reading.window);
}
