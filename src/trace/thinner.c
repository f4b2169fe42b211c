#include "trace/thinner.h"

#include <stdlib.h>
#include <string.h>

#include "trace/skips.h"
#include "util/memory.h"

/* So many events on either side of a landmark are kept too, and more if requests stay open. */
#define MIN_MARGIN 16
#define MAX_MARGIN 256
#define MAX_HELD 1024

/* An event whose fate depends on the thread's next chunk. */
struct held_row {
    struct stored_event event;
    size_t first_value;
};

struct thread {
    struct rhythm rhythm;
    struct skip skip;
    struct array held, held_values;
    ptrdiff_t keep_end; /* Rows count from the present chunk, so the held ones are negative. */
    uint64_t next_event;
    uint32_t sequence;
};

struct thread_entry {
    uint64_t number;
    struct thread *thread;
};

/* What leaving out a row of some signature takes. */
enum role {
    ROLE_COUNT,
    ROLE_START, /* It posts a request whose channel is known. */
    ROLE_END,   /* It plainly completes a request of its own thread. */
    ROLE_OTHER,
};

struct use {
    uint16_t count, last_row;
};

struct thinner {
    struct landmarks landmarks;
    struct chunk_writer writer;
    struct skipping skipping;
    struct table threads;
    uint64_t kept;

    /* Of the present chunk. */
    struct thread *thread;
    const struct chunk *chunk;
    ptrdiff_t next_row, margin; /* The first whose fate is open. */
    const uint64_t *values;     /* Those of the next row that has any. */
    uint8_t roles[CHUNK_SIGNATURES];
    struct use uses[CHUNK_SIGNATURES];
    bool is_open[CHUNK_ROWS];
};

struct thinner *thinner_create(struct thinning_aim aim, struct buffer *out)
{
    struct thinner *thinner = memory_allocate(1, sizeof *thinner);
    if (!thinner)
        return NULL;
    thinner->landmarks.aim = aim;
    thinner->threads = TABLE_OF(struct thread_entry, 1);
    skipping_init(&thinner->skipping);
    thinner->skipping.folds_tags = aim.thinning.folds_tags;
    if (!chunk_writer_open(&thinner->writer, out)) {
        thinner_destroy(thinner);
        return NULL;
    }
    thinner->writer.encoder.is_thinning = true;
    return thinner;
}

void thinner_destroy(struct thinner *thinner)
{
    if (!thinner)
        return;
    TABLE_EACH (struct thread_entry, entry, &thinner->threads) {
        skip_free(&entry->thread->skip);
        array_free(&entry->thread->held);
        array_free(&entry->thread->held_values);
        free(entry->thread);
    }
    table_free(&thinner->threads);
    skipping_free(&thinner->skipping);
    chunk_writer_free(&thinner->writer);
    free(thinner);
}

uint64_t thinner_kept(const struct thinner *thinner)
{
    return thinner->kept;
}

/* A row of the chunk comes without its values. */
static struct stored_event event_at(const struct thinner *thinner, ptrdiff_t row)
{
    const struct thread *thread = thinner->thread;
    const struct chunk *chunk = thinner->chunk;
    if (row >= 0)
        return (struct stored_event){chunk->first_event + (uint64_t)row,
                                     chunk->signatures[row_signature(chunk->rows[row])],
                                     chunk->rows[row]};
    struct held_row held =
        *(struct held_row *)array_at(&thread->held, thread->held.count - (size_t)-row);
    if (held.event.signature.flags & FLAG_VALUES)
        held.event.values = array_at(&thread->held_values, held.first_value);
    return held.event;
}

/* Each row that has values must be taken once, in order. */
static struct stored_event take_event(struct thinner *thinner, ptrdiff_t row)
{
    struct stored_event event = event_at(thinner, row);
    if (row >= 0 && event.signature.flags & FLAG_VALUES) {
        event.values = thinner->values;
        thinner->values += 1 + *thinner->values;
    }
    return event;
}

/* A call and its parts share their fate. These two move a row to the start of a call. */
static ptrdiff_t next_call(const struct thinner *thinner, ptrdiff_t row)
{
    while (row < (ptrdiff_t)thinner->chunk->row_count &&
           event_at(thinner, row).signature.flags & FLAG_PART)
        row++;
    return row;
}

static ptrdiff_t own_call(const struct thinner *thinner, ptrdiff_t row)
{
    while (row > thinner->next_row && event_at(thinner, row).signature.flags & FLAG_PART)
        row--;
    return next_call(thinner, MAX(row, thinner->next_row));
}

static void end_skip(struct thinner *thinner, uint64_t until_ticks)
{
    struct skip *skip = &thinner->thread->skip;
    uint64_t *whole_from_ticks = &thinner->landmarks.aim.thinning.whole_from_ticks;
    if (!skip->is_open)
        return;
    const uint64_t to_ticks = skip->to_ticks;
    *whole_from_ticks = MAX(*whole_from_ticks, to_ticks);
    skip_write(skip, until_ticks, &thinner->writer);
    skip->from_ticks = MIN(to_ticks, until_ticks);
}

static void keep_until(struct thinner *thinner, ptrdiff_t end)
{
    struct skip *skip = &thinner->thread->skip;
    for (; thinner->next_row < end; thinner->next_row++) {
        const struct stored_event event = take_event(thinner, thinner->next_row);
        end_skip(thinner, event.row.enter_ticks);
        chunk_writer_put(&thinner->writer, &event);
        skip->from_ticks = MAX(skip->from_ticks, stored_exit_ticks(&event));
        skip->first_event = event.id + 1;
        thinner->kept++;
    }
}

static void drop_slowly(struct thinner *thinner, ptrdiff_t row)
{
    const struct stored_event event = take_event(thinner, row);
    skip_add_event(&thinner->thread->skip, &event);
}

static void drop_other(struct thinner *thinner, ptrdiff_t first, ptrdiff_t row)
{
    const struct stored_event event = event_at(thinner, row);
    const uint64_t start = request_of(&event.signature, event.id) - thinner->chunk->first_event;
    if (kind_refers_to_request(event.signature.kind) && start >= (uint64_t)first &&
        start < (uint64_t)row && thinner->is_open[start]) {
        thinner->is_open[start] = false;
        drop_slowly(thinner, (ptrdiff_t)start);
    }
    drop_slowly(thinner, row);
}

static void add_uses(struct thinner *thinner)
{
    const struct chunk *chunk = thinner->chunk;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        const struct use use = thinner->uses[i];
        thinner->uses[i] = (struct use){0};
        struct tally tally = use.count ? tally_of(&chunk->signatures[i]) : (struct tally){0};
        if (!tally.count)
            continue;
        tally.count = use.count;
        tally.bytes *= use.count;
        tally.last_ticks =
            chunk->rows[use.last_row].enter_ticks + row_ticks(chunk->rows[use.last_row]);
        skip_add_tally(&thinner->thread->skip, tally);
    }
}

/* Nearly all events pass through this loop, which only counts them by their signatures. */
static void drop_rows(struct thinner *thinner, ptrdiff_t first, ptrdiff_t end)
{
    const struct row *const rows = thinner->chunk->rows;
    const struct signature *const signatures = thinner->chunk->signatures;
    bool *const is_open = thinner->is_open;
    for (ptrdiff_t row = first; row < end; row++) {
        const uint32_t signature = row_signature(rows[row]);
        const uint8_t role = thinner->roles[signature];
        ptrdiff_t counted = row;
        if (role == ROLE_START) {
            is_open[row] = true;
            continue;
        }
        if (role == ROLE_END && signatures[signature].object <= (uint64_t)(row - first) &&
            is_open[row - (ptrdiff_t)signatures[signature].object]) {
            counted = row - (ptrdiff_t)signatures[signature].object;
            is_open[counted] = false;
        } else if (UNLIKELY(role != ROLE_COUNT)) {
            drop_other(thinner, first, row);
            continue;
        }
        struct use *use = &thinner->uses[row_signature(rows[counted])];
        *use = (struct use){use->count + 1, MAX(use->last_row, (uint16_t)counted)};
    }
    for (bool *open = is_open + first; (open = memchr(open, true, (size_t)(is_open + end - open)));
         *open = false)
        drop_slowly(thinner, open - is_open);
    add_uses(thinner);
}

/* It looks back from the end, and so mostly at one row. The last earlier skip tells of its own
 * polls when it is added. */
static void note_polls(struct thinner *thinner, ptrdiff_t end)
{
    struct skip *skip = &thinner->thread->skip;
    uint64_t from_ticks = 0;
    for (ptrdiff_t row = end; row-- > thinner->next_row;) {
        const struct stored_event event = event_at(thinner, row);
        const unsigned kind = event.signature.kind;
        if (kind_communicates(kind) || (kind == EVENT_SKIP && !skip_only_polls(&event.signature))) {
            skip->communicates = true;
            skip->polls_from_ticks = 0;
            break;
        }
        from_ticks = kind == EVENT_POLL ? event.row.enter_ticks : from_ticks;
    }
    if (!skip->polls_from_ticks)
        skip->polls_from_ticks = from_ticks;
}

static void drop_until(struct thinner *thinner, ptrdiff_t end)
{
    if (thinner->next_row >= end)
        return;
    const struct stored_event last = event_at(thinner, end - 1);
    skip_extend(&thinner->thread->skip, &last);
    note_polls(thinner, end);
    for (; thinner->next_row < MIN(end, 0); thinner->next_row++)
        drop_slowly(thinner, thinner->next_row);
    if (end > 0)
        drop_rows(thinner, thinner->next_row, end);
    thinner->next_row = end;
}

/* Keeps what the landmarks so far have claimed, and drops what no landmark from `row` on can. */
static void settle_before(struct thinner *thinner, ptrdiff_t row)
{
    const ptrdiff_t count = thinner->chunk->row_count;
    keep_until(thinner, MIN(thinner->thread->keep_end, count));
    if (row - thinner->margin <= thinner->next_row)
        return;
    const ptrdiff_t end = own_call(thinner, row - thinner->margin);
    if (thinner->thread->skip.is_open || end - thinner->next_row >= MIN_SKIPPED_EVENTS)
        drop_until(thinner, end);
}

static void keep_around(struct thinner *thinner, ptrdiff_t row)
{
    struct thread *thread = thinner->thread;
    if (row >= thread->keep_end)
        settle_before(thinner, row);
    if (thread->skip.is_open)
        drop_until(thinner, next_call(thinner, thinner->next_row));
    thread->keep_end = MAX(thread->keep_end, next_call(thinner, row + thinner->margin + 1));
}

/* An earlier skip always becomes a part of the new one, with the markers on either side of it. */
static void absorb_skip(struct thinner *thinner, ptrdiff_t row)
{
    ptrdiff_t first = row;
    while (first > MAX(thinner->next_row, 0) &&
           event_at(thinner, first - 1).signature.flags & FLAG_MOVED)
        first--;
    ptrdiff_t end = next_call(thinner, row + 1);
    while (end < (ptrdiff_t)thinner->chunk->row_count &&
           event_at(thinner, end).signature.flags & FLAG_MOVED)
        end++;
    keep_until(thinner, MIN(thinner->thread->keep_end, first));
    drop_until(thinner, end);
    thinner->thread->keep_end = thinner->next_row;
}

static void hold_rest(struct thinner *thinner)
{
    struct thread *thread = thinner->thread;
    const ptrdiff_t count = thinner->chunk->row_count;
    settle_before(thinner, count);
    if (count - thinner->next_row > MAX_HELD)
        drop_until(thinner, count);
    struct array held = ARRAY_OF(struct held_row);
    struct array values = ARRAY_OF(uint64_t);
    for (ptrdiff_t row = thinner->next_row; row < count; row++) {
        const struct held_row next = {take_event(thinner, row), values.count};
        const size_t words = next.event.signature.flags & FLAG_VALUES ? 1 + *next.event.values : 0;
        for (size_t i = 0; i < words; i++)
            array_push(&values, &next.event.values[i]);
        thinner->writer.out->failed |=
            values.count != next.first_value + words || !array_push(&held, &next);
    }
    array_free(&thread->held);
    array_free(&thread->held_values);
    thread->held = held;
    thread->held_values = values;
    thread->keep_end -= count;
}

static enum role role_of(const struct signature *signature)
{
    const unsigned kind = signature->kind;
    if (signature->flags & (FLAG_VALUES | FLAG_FOREIGN | FLAG_CANCELLED) || kind_nests(kind) ||
        kind == EVENT_CANCEL || kind == EVENT_RELEASE)
        return ROLE_OTHER;
    if (kind == EVENT_COMPLETE)
        return ROLE_END;
    if (!(signature->flags & FLAG_REQUEST))
        return ROLE_COUNT;
    return signature->peer == PEER_ANY || signature->tag == TAG_ANY ? ROLE_OTHER : ROLE_START;
}

static void begin_chunk(struct thinner *thinner, struct thread *thread, const struct chunk *chunk)
{
    uint64_t reach = 0;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        thinner->roles[i] = role_of(&chunk->signatures[i]);
        reach = MAX(reach, thinner->roles[i] == ROLE_END ? chunk->signatures[i].object : 0);
    }
    thinner->thread = thread;
    thinner->chunk = chunk;
    thinner->values = chunk->values;
    thinner->margin = MIN_MARGIN + (ptrdiff_t)MIN(reach, MAX_MARGIN - MIN_MARGIN);
    thinner->next_row = -(ptrdiff_t)thread->held.count;
    thinner->writer.sequence = thread->sequence = chunk->sequence;
    thread->next_event = chunk->first_event + chunk->row_count;
    if (!thread->held.count && !thread->skip.is_open)
        thread->keep_end = next_call(thinner, MAX(thread->keep_end, 0));
}

static struct thread *thread_of(struct thinner *thinner, uint64_t number)
{
    const struct thread_entry *known = table_find(&thinner->threads, &number);
    if (known)
        return known->thread;
    struct thread *thread = memory_allocate(1, sizeof *thread);
    struct thread_entry *entry = thread ? table_get(&thinner->threads, &number) : NULL;
    if (!entry) {
        free(thread);
        return NULL;
    }
    thread->skip = skip_for(&thinner->skipping);
    thread->skip.first_event = event_id((uint32_t)number, 0);
    return entry->thread = thread;
}

void thinner_add(struct thinner *thinner, const struct chunk *chunk, struct anchor anchor)
{
    struct thread *thread = thread_of(thinner, event_thread(chunk->first_event));
    if ((thinner->writer.out->failed |= !thread))
        return;
    thinner->writer.anchor = anchor;
    begin_chunk(thinner, thread, chunk);
    const size_t count = landmarks_find(&thinner->landmarks, &thread->rhythm, chunk, anchor);
    for (const struct landmark *found = thinner->landmarks.found;
         found < thinner->landmarks.found + count; found++) {
        if (found->is_skip)
            absorb_skip(thinner, found->row);
        else if ((ptrdiff_t)found->row >= thinner->next_row)
            keep_around(thinner, found->row);
    }
    hold_rest(thinner);
    chunk_writer_flush(&thinner->writer);
}

struct thinning_record thinner_finish(struct thinner *thinner)
{
    TABLE_EACH (struct thread_entry, entry, &thinner->threads) {
        struct thread *thread = thinner->thread = entry->thread;
        if (thinner->writer.out->failed)
            break;
        thinner->next_row = -(ptrdiff_t)thread->held.count;
        thinner->writer.sequence = thread->sequence;
        keep_until(thinner, 0);
        end_skip(thinner, UINT64_MAX);
        chunk_writer_close(&thinner->writer, thread->next_event);
    }
    thinner->landmarks.aim.thinning.folds_tags = thinner->skipping.folds_tags;
    return thinner->landmarks.aim.thinning;
}
