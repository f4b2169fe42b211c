/* Lays what need not nest side by side: each thread's phases in one lane, and its pairs and
 * intervals in as few others as keep them apart. A slice belongs to the thread where it began. */
#pragma once

#include "output/export/export.h"
#include "output/export/timeline/slice.h"

#define LANE_OF_PHASES 0

struct lane {
    uint64_t rank, thread, number;
};

/* All share the context of `slices`. Names are valid to the end of the walk. */
struct lane_visitor {
    struct slice_visitor slices;
    void (*begin)(void *context, struct lane lane); /* These two come around a lane's slices. */
    void (*end)(void *context, struct lane lane);   /* May be NULL, as may the next. */
    /* Each flow of the run, chosen or not. They come before the lanes. */
    void (*flow)(void *context, const struct user_span *flow, const char *name);
};

/* Comes after export_each_rank, which finds out whether there are any. */
void lanes_walk(struct export *export, const struct lane_visitor *visitor);
