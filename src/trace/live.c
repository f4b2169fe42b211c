#include "trace/live.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/files.h"
#include "util/memory.h"

static bool append_fold(const struct fold *fold, struct chunk *chunk)
{
    if (fold->member_count > FOLD_MEMBERS || chunk->row_count + fold->member_count > CHUNK_ROWS ||
        chunk->signature_count + fold->member_count > CHUNK_SIGNATURES ||
        chunk->value_count + fold->member_count * (1 + FOLD_VALUES) > CHUNK_VALUES)
        return false;
    for (uint32_t i = 0; i < fold->member_count; i++) {
        struct signature signature = fold_signature(fold, i, fold->member_count);
        uint64_t enter_ticks = i ? fold->exit_ticks : fold->enter_ticks;
        chunk->rows[chunk->row_count++] =
            row_of(chunk->signature_count, enter_ticks, fold->exit_ticks - enter_ticks);
        chunk->signatures[chunk->signature_count++] = signature;
        if (signature.flags & FLAG_VALUES) {
            chunk->values[chunk->value_count++] = FOLD_VALUES;
            for (size_t value = 0; value < FOLD_VALUES; value++)
                chunk->values[chunk->value_count++] = fold->members[i].values[value];
        }
    }
    return true;
}

/* One that its thread was changing just then may repeat what comes before it, and is left out. */
static void append_held(const struct held_event *held, enum event_kind kind, struct chunk *chunk)
{
    if (!thread_call_record(held->call) || held->exit_ticks < held->enter_ticks ||
        held->enter_ticks < chunk_end_ticks(chunk) || chunk->row_count == CHUNK_ROWS ||
        chunk->signature_count == CHUNK_SIGNATURES ||
        chunk->value_count + 1 + SYNC_VALUES > CHUNK_VALUES)
        return;
    chunk->rows[chunk->row_count++] =
        row_of(chunk->signature_count, held->enter_ticks, held->exit_ticks - held->enter_ticks);
    chunk->signatures[chunk->signature_count++] = held_signature(held, kind);
    if (held->flags & FLAG_VALUES) {
        chunk->values[chunk->value_count++] = SYNC_VALUES;
        for (size_t value = 0; value < SYNC_VALUES; value++)
            chunk->values[chunk->value_count++] = held->values[value];
    }
}

static void copy_words(void *copy, const void *shown, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)copy)[i] = PUBLISHED(((const uint64_t *)shown)[i]);
}

bool live_copy_chunk(const struct live_slot *slot, struct chunk *copy)
{
    /* Rows first: what they refer to was published before them, and a fold is emptied before it
     * becomes rows, so nothing is seen twice. */
    const struct chunk *chunk = &slot->chunk;
    copy->first_event = chunk->first_event;
    copy->sequence = chunk->sequence;
    copy->row_count = PUBLISHED(chunk->row_count);
    copy->signature_count = PUBLISHED(chunk->signature_count);
    copy->value_count = PUBLISHED(chunk->value_count);
    if (copy->row_count > CHUNK_ROWS || copy->signature_count > CHUNK_SIGNATURES ||
        copy->value_count > CHUNK_VALUES)
        return false;
    memcpy(copy->rows, chunk->rows, copy->row_count * sizeof *copy->rows);
    memcpy(copy->signatures, chunk->signatures, copy->signature_count * sizeof *copy->signatures);
    memcpy(copy->values, chunk->values, copy->value_count * sizeof *copy->values);

    struct fold fold;
    struct sync_series series;
    copy_words(&fold, &slot->fold, sizeof fold);
    copy_words(&series, &slot->series, sizeof series);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    bool unchanged = PUBLISHED(chunk->row_count) == copy->row_count &&
                     PUBLISHED(chunk->value_count) == copy->value_count;
    if (unchanged && !fold.member_count) {
        append_held(&series.fold, EVENT_SYNC_FOLD, copy);
        append_held(&series.latest, EVENT_SYNC, copy);
    }
    return (!unchanged || append_fold(&fold, copy)) && chunk_is_sound(copy);
}

void live_add_open_calls(const struct live_slot *slot, struct chunk *copy)
{
    for (size_t i = 0; i < COUNT_OF(slot->open_calls); i++)
        append_held(&slot->open_calls[i], EVENT_SYNC, copy);
}

struct current_record current_record_of(struct current current, uint32_t thread)
{
    return (struct current_record){
        .thread = thread,
        .call = current.call,
        .site = current.site,
        .object = current.object,
        .peer = current.peer,
        .tag = current.tag,
        .enter_ticks = current.enter_ticks,
        .returned = !current.inside,
    };
}

bool live_pack_current(const struct current_record *current, struct anchor anchor,
                       struct packer *packer, struct buffer *out)
{
    if (!current->enter_ticks)
        return true;
    SCOPED(buffer) records = {0};
    record_write(&records, &current_layout, current);
    return block_pack(packer, (struct block){BLOCK_RECORDS, .anchor = anchor}, &records, 1, out);
}

/* A running rank changes the file under its reader. So the counts are read first, then what they
 * count, and then the counts again. */
#define READING_TRIES 100

struct recovery {
    int descriptor;
    struct live_header header;
    struct live_slot slot;
    struct chunk chunk;
    struct chunk_encoder encoder;
};

static bool read_part(const struct recovery *work, const void *whole, uint64_t offset, void *part,
                      size_t size)
{
    offset += (uint64_t)((const char *)part - (const char *)whole);
    return read_fully_at(work->descriptor, part, size, offset) == 0;
}

static bool read_header(struct recovery *work)
{
    enum {
        COUNTS_BYTES = offsetof(struct live_header, records)
    };
    struct live_header *header = &work->header;
    for (int try = 0; try < READING_TRIES; try++) {
        if (!read_part(work, header, 0, header, COUNTS_BYTES) ||
            memcmp(header->stream.magic, LIVE_MAGIC, sizeof header->stream.magic) != 0 ||
            header->stream.version > FORMAT_VERSION || header->outbox_bytes > LIVE_OUTBOX_BYTES ||
            header->record_bytes > LIVE_RECORD_BYTES)
            return false;
        const uint64_t offset = header->outbox_offset;
        const uint32_t outbox_bytes = header->outbox_bytes;
        const uint32_t record_bytes = header->record_bytes;
        if (!read_part(work, header, 0, header->records, record_bytes) ||
            !read_part(work, header, 0, header->outbox, outbox_bytes) ||
            !read_part(work, header, 0, &header->totals_only, sizeof header->totals_only) ||
            !read_part(work, header, 0, header, COUNTS_BYTES))
            return false;
        if (header->outbox_offset == offset && header->outbox_bytes == outbox_bytes &&
            header->record_bytes == record_bytes)
            return true;
    }
    return false;
}

static bool read_chunk(struct recovery *work, uint64_t offset)
{
    struct live_slot *slot = &work->slot;
    struct chunk *chunk = &slot->chunk;
    return chunk->row_count <= CHUNK_ROWS && chunk->signature_count <= CHUNK_SIGNATURES &&
           chunk->value_count <= CHUNK_VALUES &&
           read_part(work, slot, offset, chunk->rows, chunk->row_count * sizeof *chunk->rows) &&
           read_part(work, slot, offset, chunk->signatures,
                     chunk->signature_count * sizeof *chunk->signatures) &&
           read_part(work, slot, offset, chunk->values, chunk->value_count * sizeof *chunk->values);
}

/* Fills in the slot, and from it the chunk. */
static bool read_slot(struct recovery *work, uint64_t offset)
{
    enum {
        COUNTS_BYTES = offsetof(struct chunk, signatures)
    };
    struct live_slot *slot = &work->slot;
    struct chunk *after = &work->chunk;
    const uint64_t counts_offset = offset + offsetof(struct live_slot, chunk);
    for (int try = 0; try < READING_TRIES; try++) {
        if (!read_part(work, slot, offset, &slot->chunk, COUNTS_BYTES) ||
            !read_part(work, slot, offset, slot, offsetof(struct live_slot, chunk)))
            return false;
        if (!slot->in_use)
            return true;
        if (!read_chunk(work, offset) ||
            !read_part(work, slot, offset, &slot->series, sizeof slot->series) ||
            !read_part(work, slot, offset, slot->open_calls, sizeof slot->open_calls) ||
            !read_part(work, after, counts_offset, after, COUNTS_BYTES))
            return false;
        if (after->first_event != slot->chunk.first_event ||
            after->sequence != slot->chunk.sequence || after->row_count < slot->chunk.row_count)
            continue;
        if (memcmp(after, &slot->chunk, COUNTS_BYTES) == 0)
            return live_copy_chunk(slot, &work->chunk);
        slot->fold.member_count = 0; /* It may be among the rows by now, or hide later ones. */
        slot->series = (struct sync_series){0};
        if (live_copy_chunk(slot, &work->chunk))
            return true;
    }
    return false;
}

/* Where chunks are dropped, only a thread's first can follow on from the stream. */
static bool pack_slot(struct recovery *work, struct buffer *out)
{
    live_add_open_calls(&work->slot, &work->chunk);
    const struct chunk *chunk = &work->chunk;
    const struct anchor anchor = work->header.anchor;
    struct current_record current =
        current_record_of(work->slot.current, event_thread(chunk->first_event));
    return ((work->header.totals_only && chunk->sequence) ||
            chunk_encode(&work->encoder, chunk, anchor, out)) &&
           live_pack_current(&current, anchor, &work->encoder.packer, out);
}

static bool pack_slots(struct recovery *work, struct buffer *out)
{
    struct stat status;
    if (fstat(work->descriptor, &status) < 0)
        return false;
    const uint64_t size = (uint64_t)status.st_size;
    uint64_t offset = LIVE_PADDED(struct live_header);
    bool whole = true;
    for (; offset + LIVE_PADDED(struct live_slot) <= size; offset += LIVE_PADDED(struct live_slot))
        whole &= read_slot(work, offset) && (!work->slot.in_use || pack_slot(work, out));
    return whole && offset == size;
}

/* The header is read again after the slots, so that it has every chunk before theirs. */
static bool recover(struct recovery *work, uint32_t rank, struct leftovers *leftovers)
{
    struct buffer *blocks = &leftovers->blocks;
    struct live_header *header = &work->header;
    if (!read_header(work) || header->stream.rank != rank)
        return false;
    SCOPED(buffer) slots = {0};
    bool whole = pack_slots(work, &slots);
    if (!read_header(work))
        return false;
    /* An outbox is emptied before its offset moves on. */
    leftovers->min_bytes = header->outbox_offset;
    leftovers->max_bytes = header->outbox_bytes ? header->outbox_offset : UINT64_MAX;
    buffer_put(blocks, header->outbox, header->outbox_bytes);
    whole &=
        block_pack(&work->encoder.packer, (struct block){BLOCK_RECORDS, .anchor = header->anchor},
                   &(struct buffer){header->records, header->record_bytes}, 1, blocks);
    buffer_put(blocks, slots.data, slots.size);
    return whole;
}

bool live_recover(int descriptor, uint32_t rank, struct leftovers *leftovers)
{
    struct recovery *work = memory_resize(NULL, sizeof *work);
    if (!work)
        return false;
    work->descriptor = descriptor;
    work->encoder = (struct chunk_encoder){0};
    bool whole = recover(work, rank, leftovers);
    chunk_encoder_free(&work->encoder);
    free(work);
    return whole;
}
