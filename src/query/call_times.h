/* Adds up one rank's calls and waits within a scope, by call site and by recorded stack. */
#pragma once

#include "analysis/analysed/analysed.h"
#include "analysis/profile/scope.h"

struct call_time {
    double ns; /* Without the calls that its callbacks made. */
    double wait_ns;
};

/* As struct site_total, but times are in nanoseconds, and a fold may count in part. */
struct site_time {
    /* The call may be CALL_PATH_PICK_UP, or CALL_PATH_FINALIZE. The site of that is 0 for the first
     * thread, and 1 for the workers that wait with it. */
    uint64_t call, site;
    uint64_t is_unreturned;
    double calls, bytes, total_ns, wait_ns;
    uint64_t min_ns, max_ns;    /* Of the calls that began within the scope. */
    struct call_time unstacked; /* The part whose callers were not recorded. */
    bool is_mpi;
};

#define SITE_TIME_KEY_WORDS 3

/* The calls of one site that had the same callers. The first frame is the site. */
struct call_stack {
    const struct site_time *site;
    const uint64_t *frames;
    size_t depth;
    struct call_time time;
};

struct sent_total {
    uint64_t receiver, messages, bytes;
};

struct call_times {
    const struct scope *scope;
    const struct rank *rank;
    struct analysed *trace; /* NULL for a run without events. */
    void (*visit_stack)(void *context, const struct call_stack *stack); /* Also with no time. */
    void *context;

    struct table sites; /* struct site_time */
    struct table sent;  /* struct sent_total */
    double kind_ns[WAIT_KINDS];

    /* As the rank's tables, if the scope cuts time. The regions' ticks are nanoseconds. */
    struct table sizes, objects, regions;

    struct table stacks;
    struct array frames;
};

/* The caller has set the first five members. */
void call_times_open(struct call_times *times);
void call_times_close(struct call_times *times);

/* Returns how much of the chosen time the thread spent in calls. */
double call_times_add_thread(struct call_times *times, const struct thread_facts *thread,
                             const struct chosen_time *chosen);

/* After the last thread. Visits the stacks that are still held. Unless the scope cuts time, the
 * sites get the rank's totals, which also have the calls that were not traced. */
void call_times_finish(struct call_times *times);
