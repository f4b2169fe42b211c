/* A line on standard error that says how far a long job is. It appears only on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero shows nothing. */
struct progress {
    const char *stage;
    bool is_shown;
    uint64_t parts, part; /* The current one counts from 1. */
    uint64_t steps, step; /* Within that part. */
    int64_t drawn_ns;
};

/* Without parts, the stage is named and has no percentage. */
void progress_start(struct progress *progress, const char *stage, uint64_t parts);

void progress_next_part(struct progress *progress, uint64_t steps);

/* Shows `step`, unless the line was drawn a moment ago. */
void progress_draw(struct progress *progress);

/* Wipes the line. */
void progress_end(struct progress *progress);
