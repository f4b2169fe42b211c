/* Visits a rank's events one at a time. Each thread's come in order; threads take turns. */
#pragma once

#include "trace/reader.h"
#include "util/common.h"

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

/* `latest` is the thread's event before the chunk, since the parts of a call can run on into it. */
HOT void walk_chunk(const struct chunk *chunk, struct event *latest,
                    void (*visit)(void *context, const struct event *event), void *context)
{
    const uint64_t *values = chunk->values;
    struct event event = *latest;
    event.id = chunk->first_event;
    for (const struct row *row = chunk->rows, *end = row + chunk->row_count; row < end;
         row++, event.id++) {
        event.signature = &chunk->signatures[row_signature(*row)];
        if (!(event.signature->flags & FLAG_PART)) {
            event.call_id = event.id;
            event.enter_ticks = row->enter_ticks;
            event.exit_ticks = row->enter_ticks + row_ticks(*row);
        }
        event.value_count = UNLIKELY(event.signature->flags & FLAG_VALUES) ? *values++ : 0;
        event.values = values;
        values += event.value_count;
        visit(context, &event);
    }
    *latest = event;
}

/* Calls walk_chunk with one visitor, which can then be inlined. */
typedef void chunk_visitor(void *context, const struct chunk *chunk, struct event *latest);

struct walker {
    void (*visit)(void *context, const struct event *event);
    bool (*go_on)(void *context); /* Asked before each chunk, unless NULL. */
    void *context;
    bool with_untimed;  /* For a rank's walks. Else they visit no untimed event but those that nest.
                         */
    bool with_counters; /* For a rank's walks. Else they visit no EVENT_COUNTERS. */
    chunk_visitor *visit_chunk; /* If set, a quicker way to the same as `visit`. */
};

/* Reads the rest of the stream. False if go_on stopped it. */
bool walk_events(struct reader *reader, const struct walker *walker);

struct event_text {
    char text[MAX_TEXT_BYTES + 1];
};

/* An annotation's text, which may be empty. */
struct event_text event_text(const struct event *event);

/* One of the values that come before it. Zero if it is missing. */
static inline uint64_t event_value(const struct event *event, uint64_t index)
{
    return index < event->value_count ? event->values[index] : 0;
}
