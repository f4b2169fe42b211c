/* A bundle holds the streams of several consecutive ranks, so that a finished run has few files.
 *
 * A rank's own file is removed only once its copy is safe, and readers prefer it while it is there.
 * So bundling may stop at any moment, and the run may be read meanwhile. */
#pragma once

#include "trace/run.h"

#define BUNDLE_MAGIC "mpibundl"
#define MAX_BUNDLED_RANKS RANKS_PER_FOLDER

/* After the magic, a bundle has one of these for each of its ranks, and then the streams. */
struct bundle_entry {
    uint64_t offset, size; /* Zero if the stream is not in it. */
};

struct bundling {
    uint32_t first_rank, ranks;
    uint64_t
        max_twice_bytes; /* About so many may be in the bundle and in their own files at once. */
    int64_t deadline_ns; /* On the monotonic clock. */
};

/* The streams must be closed. Those for which there is no time or room stay as they are. */
void bundle_streams(const struct run *run, struct bundling bundling);

/* Where a rank's stream lies. */
struct stream_file {
    struct path path; /* Of the rank's own file, if it is not found. */
    uint64_t offset, size;
    int64_t modified_ns;
};

/* Returns a descriptor, or -1 with ENOENT if the rank has no stream. */
int stream_file_open(const struct run *run, uint32_t rank, struct stream_file *file);
