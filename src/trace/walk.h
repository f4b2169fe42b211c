/* Visits a rank's events one at a time. Each thread's come in order; threads take turns. */
#pragma once

#include "trace/reader.h"

struct event {
    uint64_t id;
    const struct signature *signature;
    uint64_t call_id; /* For a part, the event it belongs to; else the same as id. */
    uint64_t enter_ticks, exit_ticks; /* Of that event. */
    const uint64_t *values;
    uint64_t value_count;
};

struct walker {
    void (*visit)(void *context, const struct event *event);
    bool (*go_on)(void *context); /* Asked before each chunk, unless NULL. */
    void *context;
};

/* Reads the rest of the stream. False if go_on stopped it. */
bool walk_events(struct reader *reader, const struct walker *walker);
