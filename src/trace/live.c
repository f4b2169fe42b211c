#include "trace/live.h"

#include <stdlib.h>
#include <string.h>

#include "trace/schema.h"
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

    struct fold fold = slot->fold;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    bool unchanged = PUBLISHED(chunk->row_count) == copy->row_count &&
                     PUBLISHED(chunk->value_count) == copy->value_count;
    return (!unchanged || append_fold(&fold, copy)) && chunk_is_sound(copy);
}

static bool pack_records(struct packer *packer, struct anchor anchor, const struct buffer *records,
                         struct buffer *out)
{
    struct block block = {.kind = BLOCK_RECORDS, .anchor = anchor};
    return block_pack(packer, block, records, 1, out);
}

bool live_pack_slot(const struct live_slot *slot, struct anchor anchor,
                    struct chunk_encoder *encoder, struct chunk *scratch, struct buffer *out)
{
    if (!live_copy_chunk(slot, scratch) || !chunk_encode(encoder, scratch, anchor, out))
        return false;
    struct current current = slot->current;
    if (!current.enter_ticks)
        return true;
    struct current_record record = {
        .thread = event_thread(scratch->first_event),
        .call = current.call,
        .site = current.site,
        .object = current.object,
        .peer = current.peer,
        .tag = current.tag,
        .enter_ticks = current.enter_ticks,
        .returned = !current.inside,
    };
    struct buffer records = {0};
    record_write(&records, &current_layout, &record);
    bool packed = pack_records(&encoder->packer, anchor, &records, out);
    buffer_free(&records);
    return packed;
}

struct recovery {
    struct live_header header;
    struct live_slot slot;
    struct chunk chunk;
    struct chunk_encoder encoder;
};

static bool recover(struct recovery *work, int descriptor, uint64_t *stream_bytes,
                    struct buffer *blocks)
{
    struct live_header *header = &work->header;
    if (read_fully_at(descriptor, header, sizeof *header, 0) < 0 ||
        memcmp(header->stream.magic, LIVE_MAGIC, sizeof header->stream.magic) != 0 ||
        header->stream.version != FORMAT_VERSION || header->outbox_bytes > LIVE_OUTBOX_BYTES ||
        header->record_bytes > LIVE_RECORD_BYTES)
        return false;
    *stream_bytes = header->outbox_offset;
    buffer_put(blocks, header->outbox, header->outbox_bytes);
    struct buffer records = {.data = header->records, .size = header->record_bytes};
    bool whole = pack_records(&work->encoder.packer, header->anchor, &records, blocks);

    for (uint64_t offset = LIVE_PADDED(struct live_header);
         read_fully_at(descriptor, &work->slot, sizeof work->slot, offset) == 0;
         offset += LIVE_PADDED(struct live_slot))
        if (work->slot.in_use)
            whole &=
                live_pack_slot(&work->slot, header->anchor, &work->encoder, &work->chunk, blocks);
    return whole;
}

bool live_recover(int descriptor, uint64_t *stream_bytes, struct buffer *blocks)
{
    struct recovery *work = memory_allocate(1, sizeof *work);
    if (!work)
        return false;
    bool whole = recover(work, descriptor, stream_bytes, blocks);
    chunk_encoder_free(&work->encoder);
    free(work);
    return whole;
}
