#include "trace/walk.h"

#include <string.h>

struct thread_place {
    uint64_t thread;
    struct event event;
};

bool walk_events(struct reader *reader, const struct walker *walker)
{
    SCOPED(table) places = TABLE_OF(struct thread_place, 1);
    const struct block *block;
    while ((block = reader_next(reader))) {
        if (block->kind != BLOCK_EVENTS)
            continue;
        if (walker->go_on && !walker->go_on(walker->context))
            break;
        const struct chunk *chunk = reader_chunk(reader);
        struct thread_place *place = table_get(&places, &(uint64_t){block->thread});
        if (chunk && place && walker->visit_chunk)
            walker->visit_chunk(walker->context, chunk, &place->event);
        else if (chunk && place)
            walk_chunk(chunk, &place->event, walker->visit, walker->context);
    }
    return !block;
}

struct event_text event_text(const struct event *event)
{
    struct event_text text;
    const uint64_t before = values_before_text(event->signature->kind);
    const bool has_text = kind_is_annotation(event->signature->kind) && event->value_count > before;
    const size_t size =
        has_text ? MIN((event->value_count - before) * sizeof *event->values, MAX_TEXT_BYTES) : 0;
    if (size)
        memcpy(text.text, event->values + before, size);
    text.text[size] = '\0';
    return text;
}
