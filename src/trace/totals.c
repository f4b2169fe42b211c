#include "trace/totals.h"

#include "trace/live.h"
#include "util/common.h"
#include "util/hash.h"

/* A program may make and free communicators for ever. */
#define MAX_OBJECT_TOTALS 65536
#define MAX_IDLE_TESTS 1000
#define BATCH_ROWS 4

/* The rows of one signature within a chunk. */
struct sum {
    uint64_t count, ticks, min_ticks, max_ticks;
    bool is_plain; /* Calls of which only the time matters. */
};

void totals_init(struct totals *totals)
{
    static const struct pauses none;
    *totals = (struct totals){
        .pauses = &none,
        .polls = TABLE_OF(struct poll_total, 1),
        .sites = TABLE_OF(struct site_total, 2),
        .sizes = TABLE_OF(struct size_total, 1),
        .objects = TABLE_OF(struct object_total, 3),
        .frames = TABLE_OF(struct frame_total, 1),
    };
    regions_init(&totals->regions);
    annotation_totals_init(&totals->annotations);
}

void totals_free(struct totals *totals)
{
    table_free(&totals->sites);
    table_free(&totals->sizes);
    table_free(&totals->objects);
    table_free(&totals->frames);
    regions_free(&totals->regions);
    table_free(&totals->polls);
    annotation_totals_free(&totals->annotations);
    buffer_free(&totals->sums);
}

HOT void sum_add(struct sum *sum, struct sum more)
{
    sum->count += more.count;
    sum->ticks += more.ticks;
    sum->min_ticks = MIN(sum->min_ticks, more.min_ticks);
    sum->max_ticks = MAX(sum->max_ticks, more.max_ticks);
}

HOT struct sum sum_of_row(struct row row)
{
    uint64_t ticks = row_ticks(row);
    return (struct sum){1, ticks, ticks, ticks};
}

/* A new least or greatest is rare, so a branch costs less than a store. */
HOT void add_plain_row(struct sum *sum, uint64_t ticks)
{
    sum->ticks += ticks;
    if (UNLIKELY(ticks < sum->min_ticks))
        sum->min_ticks = ticks;
    if (UNLIKELY(ticks > sum->max_ticks))
        sum->max_ticks = ticks;
    sum->count++;
}

/* Adds rows from `start` on for as long as they are plain, and returns where that ends. Some are
 * read at a time, since a processor may let no load pass a store whose address it does not know. */
static uint32_t add_plain_rows(const struct chunk *chunk, uint32_t start, struct sum *sums,
                               uint64_t *mpi_ticks)
{
    const struct row *row = chunk->rows + start;
    const struct row *const end = chunk->rows + chunk->row_count;
    uint64_t all_ticks = 0;
    for (; end - row >= BATCH_ROWS; row += BATCH_ROWS) {
        struct row batch[BATCH_ROWS];
        bool are_plain = true;
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH_ROWS; i++)
            are_plain &= sums[row_signature(batch[i] = row[i])].is_plain;
        if (UNLIKELY(!are_plain))
            break;
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH_ROWS; i++) {
            add_plain_row(&sums[row_signature(batch[i])], row_ticks(batch[i]));
            all_ticks += row_ticks(batch[i]);
        }
    }
    for (; row < end && sums[row_signature(*row)].is_plain; row++) {
        add_plain_row(&sums[row_signature(*row)], row_ticks(*row));
        all_ticks += row_ticks(*row);
    }
    *mpi_ticks += all_ticks;
    return (uint32_t)(row - chunk->rows);
}

/* A row with all that belongs to it. */
struct entry {
    const struct signature *signature;
    struct row row;
    const uint64_t *values;
    uint64_t count;
};

static uint64_t site_bit(uint64_t site)
{
    return UINT64_C(1) << (site * HASH_MULTIPLIER >> 58);
}

/* The gap since the latest fold counts for that. */
static void begin_fold(struct totals *totals, const struct entry *fold)
{
    if (totals->series.answer)
        totals->series = (struct poll_series){0};
    struct poll_total *before =
        totals->series.calls ? table_find(&totals->polls, &totals->series.first_site) : NULL;
    const uint64_t gap_ticks =
        unpaused_ticks(totals->pauses, MAX(fold->row.enter_ticks, totals->series.exit_ticks)) -
        unpaused_ticks(totals->pauses, totals->series.exit_ticks);
    if (before && gap_ticks < totals->long_gap_ticks)
        before->short_gap_ticks += gap_ticks;
    else if (before)
        before->long_gap_ticks += gap_ticks;
    totals->series.first_site = fold->signature->site;
    totals->series.is_one_sided = fold->signature->kind != EVENT_POLL;
    totals->series.exit_ticks = fold->row.enter_ticks + row_ticks(fold->row);
}

/* A one-sided call that polls is like a fold of one. */
static struct sum add_fold(struct totals *totals, const struct entry *fold)
{
    const uint64_t *values = fold->values;
    const struct sum sum = fold->count < FOLD_VALUES
                               ? sum_of_row(fold->row)
                               : (struct sum){values[FOLD_CALLS], values[FOLD_TICKS],
                                              values[FOLD_MIN_TICKS], values[FOLD_MAX_TICKS]};
    if (!(fold->signature->flags & FLAG_POLLING))
        return sum;
    if (!(fold->signature->flags & FLAG_PART))
        begin_fold(totals, fold);
    totals->series.calls += sum.count;
    totals->series.sites |= site_bit(fold->signature->site);
    table_get(&totals->polls, &fold->signature->site);

    /* The fold's first event spans it all, and each part takes its own share away. */
    const uint64_t gap_ticks = row_ticks(fold->row) - sum.ticks;
    struct poll_total *polls = table_get(&totals->polls, &totals->series.first_site);
    totals->thread.poll_gap_ticks += gap_ticks;
    if (polls) {
        polls->calls += sum.count;
        polls->ticks += sum.ticks;
        polls->gap_ticks += gap_ticks;
    }
    return sum;
}

/* A loop over several requests may test a few more that are done. One that goes on and on was not
 * waiting for the answer. */
static void follow_answer(struct totals *totals, const struct signature *call)
{
    if (call->kind == EVENT_CALL && call->site == totals->series.answer &&
        ++totals->series.idle_tests < MAX_IDLE_TESTS)
        return;
    struct poll_total *polls = table_find(&totals->polls, &totals->series.first_site);
    if (polls) {
        polls->unanswered += totals->series.idle_tests != 0;
        polls->interrupted += totals->series.idle_tests == MAX_IDLE_TESTS;
    }
    totals->series = (struct poll_series){0};
}

/* A series is answered by a call at one of its sites. It is interrupted by a call that starts
 * something, and by a test that it had not tried. */
static void follow_series(struct totals *totals, const struct signature *call)
{
    const unsigned kind = call->kind;
    const bool was_polled = totals->series.sites & site_bit(call->site);
    if (kind == EVENT_CALL && !was_polled)
        return;
    const bool answers = was_polled || totals->series.is_one_sided;
    const bool starts =
        kind == EVENT_SEND || kind == EVENT_POST || kind == EVENT_PUT || kind == EVENT_GET;
    const bool tests =
        totals->series.calls > FOLD_MEMBERS && table_find(&totals->polls, &call->site);
    struct poll_total *polls = table_find(&totals->polls, &totals->series.first_site);
    if (polls) {
        polls->series++;
        polls->unanswered += !answers;
        polls->interrupted += !answers && (starts || tests);
    }
    if (was_polled)
        totals->series.answer = call->site;
    else
        totals->series = (struct poll_series){0};
}

static void add_annotation(struct totals *totals, const struct entry *entry, uint64_t mpi_ticks)
{
    const struct signature *signature = entry->signature;
    const uint64_t ticks = unpaused_ticks(totals->pauses, entry->row.enter_ticks);
    if (signature->kind == EVENT_BEGIN)
        (totals->call_paused ? regions_begin_paused : regions_begin)(
            &totals->regions, signature->object, ticks, signature->flags & FLAG_EARLY);
    else if (signature->kind == EVENT_END)
        regions_end(&totals->regions, signature->object, ticks);
    else if (signature->kind == EVENT_PHASE)
        annotation_totals_phase(&totals->annotations, signature->object, ticks, mpi_ticks);
    else if (!totals->call_paused)
        annotation_totals_add(&totals->annotations, signature, ticks, entry->values, entry->count);
    totals->thread.flows += signature->kind == EVENT_HAND_OFF || signature->kind == EVENT_PICK_UP;
    totals->thread.pairs +=
        signature->kind == EVENT_PAIR_BEGIN || signature->kind == EVENT_PAIR_END;
    totals->thread.texts += entry->count > values_before_text(signature->kind);
}

/* The quick way for the commonest annotations. False for any other event. */
HOT bool add_plain_marker(struct totals *totals, const struct signature *signature, uint64_t ticks)
{
    if (signature->kind == EVENT_BEGIN && !signature->flags)
        regions_begin(&totals->regions, signature->object, ticks, false);
    else if (signature->kind == EVENT_END && !signature->flags)
        regions_end(&totals->regions, signature->object, ticks);
    else
        return false;
    return true;
}

static struct sum add_other(struct totals *totals, const struct entry *entry)
{
    if (is_poll(entry->signature))
        return add_fold(totals, entry);
    if (paradigm_of(entry->signature) == PARADIGM_THREAD && entry->count)
        totals->thread.blocked_ticks += row_ticks(entry->row);
    if (entry->signature->kind == EVENT_COUNTERS)
        counters_add(&totals->annotations.counters, &totals->regions, totals->pauses,
                     entry->row.enter_ticks, entry->values, entry->count);
    for (uint64_t i = 0; entry->signature->kind == EVENT_STACK && i < entry->count; i++)
        table_get(&totals->frames, &entry->values[i]);
    if (totals->series.calls && is_mpi_call(entry->signature) &&
        !(entry->signature->flags & FLAG_PART))
        (totals->series.answer ? follow_answer : follow_series)(totals, entry->signature);
    return sum_of_row(entry->row);
}

static void add_rows(struct totals *totals, const struct chunk *chunk, bool may_pause,
                     struct sum *sums)
{
    const bool never_paused = !may_pause && !PUBLISHED(totals->pauses->count);
    uint64_t mpi_ticks = totals->thread.mpi_ticks;
    struct entry entry = {.values = chunk->values};
    for (uint32_t i = 0; i < chunk->row_count; i++, entry.values += entry.count) {
        if (sums[row_signature(chunk->rows[i])].is_plain && !totals->series.calls &&
            (i = add_plain_rows(chunk, i, sums, &mpi_ticks)) == chunk->row_count)
            return;
        const struct row row = entry.row = chunk->rows[i];
        const struct signature *signature = entry.signature =
            &chunk->signatures[row_signature(row)];
        entry.count = signature->flags & FLAG_VALUES ? *entry.values++ : 0;
        if (never_paused && add_plain_marker(totals, signature, row.enter_ticks))
            continue;
        if (!(signature->flags & FLAG_PART))
            totals->call_paused =
                may_pause && signature->kind != EVENT_LIFE &&
                pause_around(totals->pauses, row.enter_ticks, row.enter_ticks + row_ticks(row));
        if (kind_is_annotation(signature->kind)) {
            add_annotation(totals, &entry, mpi_ticks);
        } else if (!totals->call_paused) {
            const struct sum sum = add_other(totals, &entry);
            sum_add(&sums[row_signature(row)], sum);
            if (is_mpi_call(signature) && !(signature->flags & FLAG_NESTED))
                mpi_ticks += sum.ticks;
        }
    }
}

static void add_messages(struct totals *totals, uint64_t bytes, uint64_t count)
{
    uint64_t bits = bytes ? 64 - (uint64_t)__builtin_clzll(bytes) : 0;
    struct size_total *size = table_get(&totals->sizes, &bits);
    if (size) {
        size->messages += count;
        size->bytes += count * bytes;
    }
}

static void add_to_object(struct totals *totals, const struct signature *signature, struct sum sum)
{
    const unsigned kind = signature->kind;
    if (!signature->object || kind_refers_to_request(kind) ||
        (kind == EVENT_SEND && signature->peer == PEER_NONE))
        return;
    struct object_total key = {signature->object, kind,
                               kind == EVENT_PUT || kind == EVENT_GET ? signature->peer
                                                                      : PEER_NONE};
    struct object_total *total = totals->objects.entries.count < MAX_OBJECT_TOTALS
                                     ? table_get(&totals->objects, &key)
                                     : table_find(&totals->objects, &key);
    if (total) {
        total->events += sum.count;
        total->bytes += sum.count * signature->bytes;
        total->ticks += sum.ticks;
    } else {
        totals->thread.objectless_events += sum.count;
    }
}

static void add_calls(struct totals *totals, const struct signature *signature, struct sum sum)
{
    struct site_total *site =
        table_get(&totals->sites, (uint64_t[]){signature->call, signature->site});
    if (!site)
        return;
    if (signature->kind == EVENT_SEND && signature->peer != PEER_NONE)
        add_messages(totals, signature->bytes, sum.count);
    add_to_object(totals, signature, sum);
    if (signature->kind == EVENT_SEND || signature->kind == EVENT_COLLECTIVE ||
        signature->kind == EVENT_PUT)
        site->bytes += sum.count * signature->bytes;
    if (signature->flags & FLAG_PART && signature->kind != EVENT_POLL)
        return;

    site->min_ticks = site->calls ? MIN(site->min_ticks, sum.min_ticks) : sum.min_ticks;
    site->max_ticks = MAX(site->max_ticks, sum.max_ticks);
    site->calls += sum.count;
    site->ticks += sum.ticks;
    totals->thread.calls += sum.count;
    if (!(signature->flags & FLAG_NESTED))
        totals->thread.mpi_ticks += sum.ticks;
}

void totals_add_chunk(struct totals *totals, const struct chunk *chunk)
{
    struct sum *sums = (void *)buffer_reserve(&totals->sums, chunk->signature_count * sizeof *sums);
    totals->thread.chunks++;
    if (!sums || !chunk->row_count)
        return;
    const bool may_pause = pauses_touch(totals->pauses, chunk);
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        const struct signature *signature = &chunk->signatures[i];
        sums[i] = (struct sum){
            .min_ticks = UINT64_MAX,
            .is_plain = !may_pause && !totals->call_paused && is_mpi_call(signature) &&
                        !(signature->flags & (FLAG_VALUES | FLAG_POLLING | FLAG_NESTED))};
    }
    add_rows(totals, chunk, may_pause, sums);

    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        const struct signature *signature = &chunk->signatures[i];
        if (sums[i].count && is_mpi_call(signature))
            add_calls(totals, signature, sums[i]);
        else if (signature->kind == EVENT_OVERHEAD)
            totals->thread.overhead_ticks += sums[i].ticks;
        else if (signature->kind == EVENT_LIFE || paradigm_of(signature) != PARADIGM_MPI)
            table_get(&totals->frames, &signature->site);
        totals->thread.syncs += kind_is_sync(signature->kind) ? sums[i].count : 0;
    }

    struct row last = chunk->rows[chunk->row_count - 1];
    if (!totals->thread.events)
        totals->thread.first_ticks = chunk->rows[0].enter_ticks;
    totals->thread.last_ticks = last.enter_ticks + row_ticks(last);
    totals->thread.events += chunk->row_count;
}

void totals_init_continuation(struct totals *continuation, const struct totals *totals)
{
    totals_init(continuation);
    continuation->thread = totals->thread;
    regions_copy(&continuation->regions, &totals->regions);
    continuation->annotations.phase = totals->annotations.phase;
    continuation->annotations.phase_ticks = totals->annotations.phase_ticks;
    continuation->annotations.phase_mpi_ticks = totals->annotations.phase_mpi_ticks;
    continuation->pauses = totals->pauses;
    continuation->call_paused = totals->call_paused;
    continuation->series = totals->series;
    continuation->long_gap_ticks = totals->long_gap_ticks;
}

void totals_write_sums(const struct totals *totals, struct buffer *payload)
{
    record_write_all(payload, &site_total_layout, &totals->sites.entries);
    record_write_all(payload, &size_total_layout, &totals->sizes.entries);
    record_write_all(payload, &object_total_layout, &totals->objects.entries);
    record_write_all(payload, &frame_total_layout, &totals->frames.entries);
    record_write_all(payload, &poll_total_layout, &totals->polls.entries);
    annotation_totals_write(&totals->annotations, payload);
}

void totals_finish(struct totals *totals, uint64_t end_ticks, struct buffer *payload)
{
    end_ticks = unpaused_ticks(totals->pauses, end_ticks);
    regions_close_all(&totals->regions, end_ticks);
    annotation_totals_phase(&totals->annotations, 0, end_ticks, totals->thread.mpi_ticks);
    record_write(payload, &thread_total_layout, &totals->thread);
    record_write_all(payload, &region_total_layout, &totals->regions.states.entries);
    totals_write_sums(totals, payload);
}
