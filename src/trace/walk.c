#include "trace/walk.h"

#include <string.h>

#include "util/common.h"

/* The parts of one call can run on into the next chunk. */
struct thread_place {
    uint64_t thread;
    struct event event;
};

static void walk_chunk(const struct chunk *chunk, struct event *event, const struct walker *walker)
{
    const uint64_t *values = chunk->values;
    for (uint32_t i = 0; i < chunk->row_count; i++) {
        struct row row = chunk->rows[i];
        event->id = chunk->first_event + i;
        event->signature = &chunk->signatures[row_signature(row)];
        if (!(event->signature->flags & FLAG_PART)) {
            event->call_id = event->id;
            event->enter_ticks = row.enter_ticks;
            event->exit_ticks = row.enter_ticks + row_ticks(row);
        }
        event->value_count = event->signature->flags & FLAG_VALUES ? *values++ : 0;
        event->values = values;
        values += event->value_count;
        walker->visit(walker->context, event);
    }
}

bool walk_events(struct reader *reader, const struct walker *walker)
{
    struct table places = TABLE_OF(struct thread_place, 1);
    const struct block *block;
    while ((block = reader_next(reader))) {
        if (block->kind != BLOCK_EVENTS)
            continue;
        if (walker->go_on && !walker->go_on(walker->context))
            break;
        const struct chunk *chunk = reader_chunk(reader);
        struct thread_place *place = table_get(&places, &(uint64_t){block->thread});
        if (chunk && place)
            walk_chunk(chunk, &place->event, walker);
    }
    table_free(&places);
    return !block;
}

struct event_text event_text(const struct event *event)
{
    struct event_text text = {""};
    const uint64_t before = values_before_text(event->signature->kind);
    if (kind_is_annotation(event->signature->kind) && event->value_count > before)
        memcpy(text.text, event->values + before,
               LESSER((event->value_count - before) * sizeof *event->values, MOST_TEXT_BYTES));
    return text;
}
