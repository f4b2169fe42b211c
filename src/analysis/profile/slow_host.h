/* Tells a slow machine from a slow function. */
#pragma once

#include "analysis/profile/run_facts.h"

struct slow_host {
    const char *name;   /* NULL if there is none. */
    const char *socket; /* Empty if it is the whole host. */
    double factor;      /* How many times as long its ranks take, in the function least affected. */
    uint64_t caused_wait_ns;
};

/* The socket or host whose ranks cause most of the waiting, if they take longer than the others in
 * every function that matters, and those are several. The facts must include causes. */
struct slow_host find_slow_host(const struct run_facts *facts);
