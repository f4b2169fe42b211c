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
    bool untimed; /* It lies in a pause or outside the trace window, at a moment that is not known.
                   */
};

/* How many MPI calls the event stands for. */
static inline uint64_t calls_in_event(const struct event *event)
{
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_POLL && event->value_count >= FOLD_VALUES)
        return event->values[FOLD_CALLS];
    return kind_is_call(signature->kind) && !(signature->flags & FLAG_PART);
}

struct walker {
    void (*visit)(void *context, const struct event *event);
    bool (*go_on)(void *context); /* Asked before each chunk, unless NULL. */
    void *context;
    bool with_untimed;  /* For a rank's walks. Else they visit no untimed event but those that nest.
                         */
    bool with_counters; /* For a rank's walks. Else they visit no EVENT_COUNTERS. */
};

/* Reads the rest of the stream. False if go_on stopped it. */
bool walk_events(struct reader *reader, const struct walker *walker);

struct event_text {
    char text[MOST_TEXT_BYTES + 1];
};

/* An annotation's text, which may be empty. */
struct event_text event_text(const struct event *event);

/* One of the values that come before it. Zero if it is missing. */
static inline uint64_t event_value(const struct event *event, uint64_t index)
{
    return index < event->value_count ? event->values[index] : 0;
}
