/* Writes a run, or a part of it, in the format of another tool. */
#pragma once

#include <stdio.h>

#include "output/common/progress.h"
#include "query/prune.h"
#include "util/common.h"

struct export
{
    const struct run *run;
    struct merged *merged;
    const struct array *ranks; /* Those that are chosen, as in util/ranges.h. */
    struct window window;      /* It holds its start, and not its end. */

    /* What was written. */
    uint64_t written_ranks, written_calls, written_messages;
    bool is_cut; /* Some thread has time that was not traced. */

    /* For the formats. */
    struct worker *worker;  /* The only one. Failures go to it. */
    struct analysed *trace; /* Empty for a run without events. */
    struct window kept;     /* The time that a pruned copy has. */
    const char *name;       /* Of the output, for messages. */
    const char *folder;     /* Either this empty folder is to be filled, */
    FILE *out;              /* or this file. */
    struct progress progress;
    bool has_spans; /* Some chosen rank has phases, pairs, intervals or flows. */
};

struct format {
    const char *name, *purpose;
    void (*write)(struct export *export);
    bool is_folder;
    bool is_timeline;        /* It needs events, and has messages. */
    const char *unavailable; /* Why this build cannot write it, or NULL. */
};

/* The formats, one at a time. NULL past the last. */
const struct format *export_format(size_t index);

/* The format must be available, and the first four fields of `export` set. "-" is standard output.
 * After a failure, `path` is as it was before, unless it is a pipe or a device. */
int export_run(struct export *export, const struct format *format, const char *path,
               struct error *error);

/* The rest is for the formats. */

/* False after a failure, or a signal to stop. */
bool export_may_go_on(struct export *export);

bool export_has(const struct export *export, uint64_t rank);

/* Visits each chosen rank that can be read, in order, with its totals. */
void export_each_rank(struct export *export, void (*visit)(void *context, struct rank *rank),
                      void *context);

/* Appends to the file. */
void export_put(struct export *export, const void *data, size_t size);

/* No time is negative. */
static inline int64_t export_ns(const struct export *export, uint64_t rank, uint64_t ticks)
{
    int64_t ns = timeline_ns(&export->merged->timeline, rank, ticks);
    return ns < 0 ? 0 : ns;
}

static inline bool export_holds(const struct export *export, int64_t enter_ns, int64_t exit_ns)
{
    return enter_ns >= export->window.from_ns && exit_ns < export->window.to_ns;
}

static inline struct window window_overlap(struct window a, struct window b)
{
    return (struct window){MAX(a.from_ns, b.from_ns), MIN(a.to_ns, b.to_ns)};
}

static inline uint64_t window_ns(struct window window)
{
    return window.to_ns > window.from_ns ? (uint64_t)(window.to_ns - window.from_ns) : 0;
}
