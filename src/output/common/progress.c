#include "output/common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "util/launch.h"
#include "util/timing.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define WIPE "\r\033[K"

void progress_start(struct progress *progress, const char *stage, uint64_t parts)
{
    *progress = (struct progress){stage, terminal_can_draw(STDERR_FILENO), parts};
    progress_draw(progress);
}

void progress_next_part(struct progress *progress, uint64_t steps)
{
    progress->part++;
    progress->steps = steps;
    progress->step = 0;
    progress_draw(progress);
}

static double share_done(const struct progress *progress)
{
    if (!progress->part)
        return 0;
    double within = (double)progress->step / (double)MAX(progress->steps, 1);
    return ((double)(progress->part - 1) + MIN(within, 1)) / (double)progress->parts;
}

void progress_draw(struct progress *progress)
{
    if (!progress->is_shown || monotonic_ns() - progress->drawn_ns < REDRAW_NS)
        return;
    progress->drawn_ns = monotonic_ns();
    if (progress->parts)
        fprintf(stderr, WIPE "mpiprof: %s, %.0f%%", progress->stage, 100 * share_done(progress));
    else
        fprintf(stderr, WIPE "mpiprof: %s", progress->stage);
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs(WIPE, stderr);
    progress->is_shown = false;
}
