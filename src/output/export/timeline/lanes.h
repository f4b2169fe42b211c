/* Gives a format what need not nest: each thread's phases in one lane, and its pairs and intervals
 * in as few others as keep them apart. */
#pragma once

#include "output/common/lanes.h"
#include "output/export/export.h"
#include "output/export/timeline/slice.h"

/* All share the context of `slices`. Names are valid to the end of the walk. */
struct lane_visitor {
    struct slice_visitor slices;
    /* These two come around a lane's slices, and get the first. The last two may be NULL. */
    void (*begin)(void *context, const struct laid_span *first);
    void (*end)(void *context, const struct laid_span *first);
    /* Each flow of the run, chosen or not. They come before the lanes. */
    void (*flow)(void *context, const struct user_span *flow, const char *name);
};

/* Comes after EXPORT_EACH_RANK. */
void lanes_walk(struct export *export, const struct lane_visitor *visitor);
