/* One screen about a job as it is now, for `mpiprof top` and `mpiprof status`. */
#pragma once

#include "live/watch.h"

enum job_state {
    JOB_STARTING, /* No rank has been heard from. */
    JOB_RUNNING,
    JOB_SILENT, /* It was killed or suspended. */
    JOB_FINISHED,
};

struct framer {
    struct watch watch;
    struct symbols symbols;
    struct warnings warnings;
    int64_t naming_due_ns; /* These two are on the monotonic clock. */
    int64_t changed_ns;    /* When a frame last found a new heartbeat after an older one. */
    int64_t silent_ns;     /* Since the latest sign of life. */
};

/* Complains on failure. framer_free is due in either case. */
int framer_open(struct framer *framer, const char *folder);
void framer_free(struct framer *framer);

/* Looks at the job again, and appends a frame of about so many lines at most. */
enum job_state framer_draw(struct framer *framer, size_t lines, bool to_the_end,
                           struct buffer *out);
