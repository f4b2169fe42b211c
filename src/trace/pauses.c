#include "trace/pauses.h"

#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

#define NEVER UINT64_MAX

void pauses_free(struct pauses *pauses)
{
    free(pauses->list);
    *pauses = (struct pauses){0};
}

/* The list never moves, for the sake of its readers. Only its used pages take memory. */
bool pauses_switch(struct pauses *pauses, struct pause_record record)
{
    const struct gap last = pauses->count ? pauses->list[pauses->count - 1] : (struct gap){0};
    if (!record.paused) {
        if (last.to_ticks == NEVER)
            PUBLISH(pauses->list[pauses->count - 1].to_ticks, MAX(record.ticks, last.from_ticks));
        return last.to_ticks == NEVER;
    }
    if (last.to_ticks == NEVER || pauses->count == MAX_PAUSES ||
        (!pauses->list && !(pauses->list = memory_allocate(MAX_PAUSES, sizeof last))))
        return false;
    pauses->list[pauses->count] =
        (struct gap){MAX(record.ticks, last.to_ticks), NEVER,
                     last.earlier_ticks + last.to_ticks - last.from_ticks};
    PUBLISH(pauses->count, pauses->count + 1);
    return true;
}

void pauses_set_window(struct pauses *pauses, struct window_record window)
{
    pauses->before_window = (struct gap){0, window.from_ticks};
    pauses->after_window = (struct gap){window.to_ticks, window.to_ticks == NEVER ? 0 : NEVER};
}

/* How many of the first `count` pauses are over at this moment. */
static uint64_t count_ended(const struct pauses *pauses, uint64_t count, uint64_t ticks)
{
    uint64_t first = 0;
    for (uint64_t end = count; first < end;) {
        uint64_t middle = first + (end - first) / 2;
        if (PUBLISHED(pauses->list[middle].to_ticks) > ticks)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

/* The first that ends after this moment, or NULL. */
static const struct gap *pause_ending_after(const struct pauses *pauses, uint64_t ticks)
{
    const uint64_t count = PUBLISHED(pauses->count);
    const uint64_t ended = count_ended(pauses, count, ticks);
    return ended < count ? &pauses->list[ended] : NULL;
}

static const struct gap *if_around(const struct gap *gap, uint64_t from_ticks, uint64_t to_ticks)
{
    return gap && gap->from_ticks <= from_ticks && to_ticks < PUBLISHED(gap->to_ticks) ? gap : NULL;
}

const struct gap *pause_around(const struct pauses *pauses, uint64_t from_ticks, uint64_t to_ticks)
{
    return if_around(pause_ending_after(pauses, from_ticks), from_ticks, to_ticks);
}

const struct gap *gap_around(const struct pauses *pauses, uint64_t from_ticks, uint64_t to_ticks)
{
    const struct gap *gap = if_around(&pauses->before_window, from_ticks, to_ticks);
    if (!gap)
        gap = if_around(&pauses->after_window, from_ticks, to_ticks);
    return gap ? gap : pause_around(pauses, from_ticks, to_ticks);
}

struct gap gap_ending_after(const struct pauses *pauses, uint64_t ticks)
{
    const struct gap *candidates[] = {&pauses->before_window, &pauses->after_window,
                                      pause_ending_after(pauses, ticks)};
    struct gap first = {NEVER, NEVER};
    for (size_t i = 0; i < COUNT_OF(candidates) && candidates[i]; i++) {
        struct gap gap = {candidates[i]->from_ticks, PUBLISHED(candidates[i]->to_ticks)};
        if (gap.to_ticks > ticks && gap.from_ticks < first.from_ticks)
            first = gap;
    }
    return first;
}

uint64_t unpaused_ticks(const struct pauses *pauses, uint64_t ticks)
{
    const uint64_t count = PUBLISHED(pauses->count);
    if (LIKELY(!count))
        return ticks;
    const uint64_t ended = count_ended(pauses, count, ticks);
    if (ended < count)
        return MIN(ticks, pauses->list[ended].from_ticks) - pauses->list[ended].earlier_ticks;
    const struct gap *last = &pauses->list[count - 1];
    return ticks - last->earlier_ticks - (PUBLISHED(last->to_ticks) - last->from_ticks);
}

bool pauses_touch(const struct pauses *pauses, const struct chunk *chunk)
{
    if (gap_ending_after(pauses, 0).from_ticks == NEVER)
        return false;
    uint64_t first_ticks = NEVER;
    uint64_t last_ticks = 0;
    for (uint32_t i = 0; i < chunk->row_count; i++) {
        first_ticks = MIN(first_ticks, chunk->rows[i].enter_ticks);
        last_ticks = MAX(last_ticks, chunk->rows[i].enter_ticks);
    }
    return gap_ending_after(pauses, first_ticks).from_ticks <= last_ticks;
}

static bool is_depended_on(unsigned kind)
{
    return kind_nests(kind) || (kind >= EVENT_SEND && kind <= EVENT_COLLECTIVE) ||
           kind == EVENT_EPOCH_OPEN || kind == EVENT_EPOCH_CLOSE;
}

/* Only times say which of several with the same id belong together. */
static bool is_matched_by_time(unsigned kind)
{
    return (kind >= EVENT_PAIR_BEGIN && kind <= EVENT_PICK_UP) || kind == EVENT_NUMBERED;
}

void pauses_blank(const struct pauses *pauses, const struct chunk *chunk, struct chunk *blanked)
{
    const uint32_t nothing = chunk->signature_count;
    const bool may_drop = nothing < CHUNK_SIGNATURES;
    memcpy(blanked, chunk,
           offsetof(struct chunk, signatures) + nothing * sizeof *chunk->signatures);
    blanked->value_count = 0;
    if (may_drop)
        blanked->signatures[blanked->signature_count++] = (struct signature){.kind = EVENT_NOTHING};

    const struct gap *gap = NULL;
    const uint64_t *values = chunk->values;
    uint64_t moment = 0; /* When the first of the latest events in one gap began. */
    for (uint32_t i = 0; i < chunk->row_count; i++) {
        struct row row = chunk->rows[i];
        const struct signature *signature = &chunk->signatures[row_signature(row)];
        if (!(signature->flags & FLAG_PART)) {
            const struct gap *before = gap;
            gap = signature->kind == EVENT_LIFE || is_matched_by_time(signature->kind)
                      ? NULL
                      : gap_around(pauses, row.enter_ticks, row.enter_ticks + row_ticks(row));
            moment = gap == before ? moment : row.enter_ticks;
        }
        const bool dropped = gap && may_drop && !is_depended_on(signature->kind);
        blanked->rows[i] = gap ? row_of(dropped ? nothing : row_signature(row), moment, 0) : row;
        const uint32_t count = signature->flags & FLAG_VALUES ? 1 + (uint32_t)*values : 0;
        for (uint32_t j = 0; j < count && !dropped; j++)
            blanked->values[blanked->value_count++] = values[j];
        values += count;
    }
}
