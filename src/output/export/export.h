/* Writes a run, or a part of it, in the format of another tool. */
#pragma once

#include "output/common/draft.h"
#include "output/common/reading.h"

struct export
{
    struct reading reading;
    struct draft draft; /* Its empty folder or its file is to be filled. */

    /* What was written. */
    uint64_t written_calls, written_messages;
    bool is_cut; /* Some thread has time that was not traced. */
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

/* The format must be available. "-" is standard output. After a failure, `path` is as it was
 * before, unless it is a pipe or a device. */
int export_run(struct export *export, const struct selection *selection,
               const struct format *format, const char *path, struct error *error);

/* The rest is for the formats. */

#define EXPORT_EACH_RANK(rank, export)                                                             \
    READING_EACH_RANK (rank, &(export)->reading, "writing", rank_load_totals)

static inline bool export_has(const struct export *export, uint64_t rank)
{
    return ranges_have(export->reading.ranks, rank);
}

struct memory_use {
    int64_t ns;
    uint64_t bytes;
};

/* A rank's struct memory_use in the chosen time, for the caller to free. The last reading before
 * that time comes as if made at its start. */
struct array export_memory(const struct export *export, const struct rank *rank);

/* Appends to the file. */
void export_put(struct export *export, const void *data, size_t size);

/* No time is negative. */
static inline int64_t export_ns(const struct export *export, uint64_t rank, uint64_t ticks)
{
    int64_t ns = reading_ns(&export->reading, rank, ticks);
    return ns < 0 ? 0 : ns;
}

static inline bool export_holds(const struct export *export, int64_t enter_ns, int64_t exit_ns)
{
    return enter_ns >= export->reading.window.from_ns && exit_ns < export->reading.window.to_ns;
}
