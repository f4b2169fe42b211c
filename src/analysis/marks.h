/* The stretches of each strand's time that blame and the critical path ask about. */
#pragma once

#include "analysis/waits.h"

/* At one moment, stretches open before any close. */
enum mark_kind {
    MARK_PATH_OPEN,
    MARK_LATE_OPEN,   /* The strand last synchronised with one that it will keep waiting. */
    MARK_WAITER_OPEN, /* The same moment on the strand that will wait. */
    MARK_PATH_CLOSE,
    MARK_LATE_CLOSE, /* The strand ends that wait. */
    MARK_WAIT,       /* Closes the waiter's stretch, and waits up to `until_ns`. */
};

/* Waits are blamed together if they have the same call path and were ended by the same rank. */
struct wait_group {
    uint64_t late_rank, path;
};

struct mark {
    uint64_t strand, ns, kind; /* The key. */
    struct wait_group group;
    uint64_t until_ns;
};

#define MARK_KEY_WORDS 3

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
