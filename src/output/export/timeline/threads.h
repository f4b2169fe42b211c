/* Has a format enter and leave one thread's slices in order of time, and then those that need not
 * nest, lane by lane. */
#pragma once

#include "output/common/lanes.h"
#include "output/export/timeline/links.h"
#include "output/export/timeline/nesting.h"

/* One of the things that a call did. */
struct action {
    uint64_t event;
    struct signature signature;
    struct event_link link; /* All zero if it has none. */
    bool has_traffic;
    struct collective_traffic traffic;
};

struct actions {
    const struct action *first, *end;
    int64_t enter_ns, exit_ns; /* Entering is taken to follow any callbacks. */
};

/* All but `slices` may be NULL. They share its context. */
struct thread_visitor {
    struct slice_visitor slices;
    /* Just before a call is left, if all of it lies within the window. */
    void (*act)(void *context, const struct actions *actions);
    /* The callers of a long call, innermost first, just before it is left. */
    void (*stack)(void *context, const uint64_t *frames, size_t depth, uint16_t call);
    void (*moment)(void *context, const struct export_slice *moment, int64_t ns);

    /* These two come around a lane's slices, and get the first. */
    void (*begin_lane)(void *context, const struct laid_span *first);
    void (*end_lane)(void *context, const struct laid_span *first);
    /* Each flow of the run, chosen or not. They come before the lanes. */
    void (*flow)(void *context, const struct user_span *flow, const char *name);
};

/* `links` is needed only for `act`. Adds to the export's count of calls. */
void thread_walk(struct export *export, struct links *links, const struct rank *rank,
                 const struct thread_facts *thread, const struct thread_visitor *visitor);

/* Comes after EXPORT_EACH_RANK. Each thread's phases have one lane, and its pairs and intervals as
 * few others as keep them apart. Names are valid to the end of the walk. */
void lanes_walk(struct export *export, const struct thread_visitor *visitor);

/* The time in which the thread was recorded, as far as a pruned copy has it. */
struct window thread_life(const struct export *export, const struct rank *rank,
                          const struct thread_facts *thread);

/* Whether it has a place on a timeline of calls. The first thread always has. */
static inline bool thread_has_slices(const struct thread_facts *thread)
{
    return thread->thread == 0 || thread->total.events || thread->stuck_ticks;
}
