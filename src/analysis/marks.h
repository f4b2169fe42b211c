/* The stretches of each strand's time that blame and the critical path ask about. */
#pragma once

#include "analysis/waits.h"

enum mark_kind {
    MARK_PATH, /* A leg of the critical path. */
    MARK_LATE, /* From when the strand last synchronised with another, until it ends a wait of that.
                */
    MARK_WAITER, /* From the same moment on the other strand, until its wait begins. */
};

/* Waits are blamed together if they have the same call path and were ended by the same rank. */
struct wait_group {
    uint64_t late_rank, path;
};

struct mark {
    uint64_t strand, ns, kind, length_ns; /* The key. */
    struct wait_group group;
    uint64_t wait_ns; /* That follows a waiter's stretch. */
};

#define MARK_KEY_WORDS 4

/* Both are collective. They read a segment of struct wait, and put each mark into `marks` at the
 * worker that owns its strand. */
void mark_delays(const struct scene *scene, struct spool *waits, struct segment all,
                 struct sorter *marks);
void mark_critical_path(const struct scene *scene, struct spool *waits, struct segment all,
                        struct sorter *marks);

static inline void mark_send(struct shuffle *shuffle, const struct scene *scene, struct mark mark)
{
    shuffle_put(shuffle, worker_owning(scene->worker, strand_rank(mark.strand)), &mark);
}
