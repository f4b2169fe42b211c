#include "trace/totals.h"

#include "util/common.h"

/* A program may make and free communicators for ever. */
#define MOST_OBJECT_TOTALS 65536

/* The rows of one signature within a chunk. */
struct sum {
    uint64_t count, ticks, min_ticks, max_ticks;
};

void totals_init(struct totals *totals)
{
    *totals = (struct totals){
        .sites = TABLE_OF(struct site_total, 2),
        .sizes = TABLE_OF(struct size_total, 1),
        .objects = TABLE_OF(struct object_total, 3),
        .frames = TABLE_OF(struct frame_total, 1),
    };
    regions_init(&totals->regions);
}

void totals_free(struct totals *totals)
{
    table_free(&totals->sites);
    table_free(&totals->sizes);
    table_free(&totals->objects);
    table_free(&totals->frames);
    regions_free(&totals->regions);
    buffer_free(&totals->sums);
}

HOT void sum_add(struct sum *sum, struct sum more)
{
    sum->count += more.count;
    sum->ticks += more.ticks;
    sum->min_ticks = LESSER(sum->min_ticks, more.min_ticks);
    sum->max_ticks = GREATER(sum->max_ticks, more.max_ticks);
}

HOT void sum_add_row(struct sum *sum, struct row row)
{
    uint64_t ticks = row_ticks(row);
    sum_add(sum, (struct sum){1, ticks, ticks, ticks});
}

static bool needs_each_row(const struct signature *signature)
{
    return signature->flags & FLAG_VALUES || signature->kind == EVENT_BEGIN ||
           signature->kind == EVENT_END;
}

static void add_values(struct totals *totals, const struct signature *signature, struct row row,
                       const uint64_t *values, uint64_t count, struct sum *sum)
{
    if (signature->kind == EVENT_STACK) {
        for (uint64_t i = 0; i < count; i++)
            table_get(&totals->frames, &values[i]);
    } else if (signature->kind == EVENT_POLL && count >= FOLD_VALUES) {
        sum_add(sum, (struct sum){values[FOLD_CALLS], values[FOLD_TICKS], values[FOLD_MIN_TICKS],
                                  values[FOLD_MAX_TICKS]});
        /* The fold's first event spans it all, and each part takes its own share away. */
        if (signature->flags & FLAG_POLLING)
            totals->thread.poll_gap_ticks += row_ticks(row) - values[FOLD_TICKS];
    } else {
        sum_add_row(sum, row);
    }
}

static void add_mixed_rows(struct totals *totals, const struct chunk *chunk, struct sum *sums)
{
    const uint64_t *values = chunk->values;
    for (uint32_t i = 0; i < chunk->row_count; i++) {
        struct row row = chunk->rows[i];
        const struct signature *signature = &chunk->signatures[row_signature(row)];
        struct sum *sum = &sums[row_signature(row)];
        if (signature->flags & FLAG_VALUES) {
            add_values(totals, signature, row, values + 1, values[0], sum);
            values += 1 + values[0];
        } else if (signature->kind == EVENT_BEGIN) {
            regions_begin(&totals->regions, signature->object, row.enter_ticks,
                          signature->flags & FLAG_EARLY);
        } else if (signature->kind == EVENT_END) {
            regions_end(&totals->regions, signature->object, row.enter_ticks);
        } else {
            sum_add_row(sum, row);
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
    struct object_total *total = totals->objects.entries.count < MOST_OBJECT_TOTALS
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

    site->min_ticks = site->calls ? LESSER(site->min_ticks, sum.min_ticks) : sum.min_ticks;
    site->max_ticks = GREATER(site->max_ticks, sum.max_ticks);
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
    bool mixed = false;
    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        sums[i] = (struct sum){.min_ticks = UINT64_MAX};
        mixed |= needs_each_row(&chunk->signatures[i]);
    }
    if (mixed)
        add_mixed_rows(totals, chunk, sums);
    else
        for (uint32_t i = 0; i < chunk->row_count; i++)
            sum_add_row(&sums[row_signature(chunk->rows[i])], chunk->rows[i]);

    for (uint32_t i = 0; i < chunk->signature_count; i++) {
        const struct signature *signature = &chunk->signatures[i];
        if (sums[i].count && kind_is_call(signature->kind))
            add_calls(totals, signature, sums[i]);
        else if (signature->kind == EVENT_OVERHEAD)
            totals->thread.overhead_ticks += sums[i].ticks;
        else if (signature->kind == EVENT_LIFE)
            table_get(&totals->frames, &signature->site);
    }

    struct row last = chunk->rows[chunk->row_count - 1];
    if (!totals->thread.events)
        totals->thread.first_ticks = chunk->rows[0].enter_ticks;
    totals->thread.last_ticks = last.enter_ticks + row_ticks(last);
    totals->thread.events += chunk->row_count;
}

void totals_finish(struct totals *totals, uint64_t end_ticks, struct buffer *payload)
{
    regions_close_all(&totals->regions, end_ticks);
    record_write(payload, &thread_total_layout, &totals->thread);
    record_write_all(payload, &site_total_layout, &totals->sites.entries);
    record_write_all(payload, &region_total_layout, &totals->regions.states.entries);
    record_write_all(payload, &size_total_layout, &totals->sizes.entries);
    record_write_all(payload, &object_total_layout, &totals->objects.entries);
    record_write_all(payload, &frame_total_layout, &totals->frames.entries);
}
