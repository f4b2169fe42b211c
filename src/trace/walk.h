/* Visits a rank's events one at a time. Each thread's come in order; threads take turns. */
#pragma once

#include "trace/reader.h"
#include "trace/thread_calls.h"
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

/* How many calls of MPI, or among threads, the event stands for. */
static inline uint64_t calls_in_event(const struct event *event)
{
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_POLL && event->value_count >= FOLD_VALUES)
        return event->values[FOLD_CALLS];
    if (kind_is_sync(signature->kind))
        return signature->kind == EVENT_SYNC || !event->value_count
                   ? 1
                   : event->values[SYNC_FOLD_CALLS];
    return is_mpi_call(signature) && !(signature->flags & FLAG_PART);
}

/* Makes `event`, which was the one before or the last call's, that of a row. It has no values yet.
 */
HOT void event_from_row(struct event *event, const struct chunk *chunk, struct row row)
{
    event->signature = &chunk->signatures[row_signature(row)];
    event->value_count = 0;
    if (!(event->signature->flags & FLAG_PART)) {
        event->call_id = event->id;
        event->enter_ticks = row.enter_ticks;
        event->exit_ticks = row.enter_ticks + row_ticks(row);
    }
}

/* Gives it its values, if it has any. They are the next of its chunk. */
HOT void event_take_values(struct event *event, const uint64_t **values)
{
    if (UNLIKELY(event->signature->flags & FLAG_VALUES)) {
        event->value_count = **values;
        event->values = *values + 1;
        *values += 1 + event->value_count;
    }
}

/* `latest` is the thread's event before the chunk, since the parts of a call can run on into it. */
HOT void walk_chunk(const struct chunk *chunk, struct event *latest,
                    void (*visit)(void *context, const struct event *event), void *context)
{
    const uint64_t *values = chunk->values;
    struct event event = *latest;
    event.id = chunk->first_event;
    event.values = values;
    for (const struct row *row = chunk->rows, *end = row + chunk->row_count; row < end;
         row++, event.id++) {
        event_from_row(&event, chunk, *row);
        event_take_values(&event, &values);
        visit(context, &event);
    }
    *latest = event;
}

HOT uint32_t row_flags(const struct chunk *chunk, size_t row)
{
    return chunk->signatures[row_signature(chunk->rows[row])].flags;
}

/* The same, but it skips whole calls up to the one that holds the event `*wanted`, which `visit`
 * may raise. It never skips the last call. */
HOT void walk_chunk_to(const struct chunk *chunk, struct event *latest, const uint64_t *wanted,
                       void (*visit)(void *context, const struct event *event), void *context)
{
    const size_t count = chunk->row_count;
    const uint64_t *values = chunk->values; /* Those of the row `counted`. */
    size_t counted = 0;
    struct event event = *latest;
    event.values = values;
    for (size_t row = 0; row < count; row++) {
        if (*wanted > chunk->first_event + row && !(row_flags(chunk, row) & FLAG_PART))
            for (row = MIN(*wanted - chunk->first_event, count - 1);
                 row_flags(chunk, row) & FLAG_PART;)
                row--;
        event.id = chunk->first_event + row;
        event_from_row(&event, chunk, chunk->rows[row]);
        if (UNLIKELY(event.signature->flags & FLAG_VALUES)) {
            for (; counted < row; counted++)
                values += row_flags(chunk, counted) & FLAG_VALUES ? 1 + *values : 0;
            event.value_count = *values;
            event.values = values + 1;
        }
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
