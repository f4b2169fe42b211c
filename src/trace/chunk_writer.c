#include "trace/chunk_writer.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

struct known_signature {
    struct signature signature;
    uint64_t place_plus_one;
};

bool chunk_writer_open(struct chunk_writer *writer, struct buffer *out)
{
    *writer = (struct chunk_writer){
        memory_allocate(1, sizeof *writer->chunk),
        TABLE_OF(struct known_signature, sizeof(struct signature) / sizeof(uint64_t)), .out = out};
    return writer->chunk;
}

void chunk_writer_free(struct chunk_writer *writer)
{
    free(writer->chunk);
    table_free(&writer->signatures);
    chunk_encoder_free(&writer->encoder);
}

void chunk_writer_close(struct chunk_writer *writer, uint64_t id)
{
    struct chunk *chunk = writer->chunk;
    chunk->first_event = chunk->row_count ? chunk->first_event : id;
    chunk->sequence = writer->sequence;
    writer->sequence += !writer->encoder.is_thinning;
    writer->out->failed |= !chunk_encode(&writer->encoder, chunk, writer->anchor, writer->out);
    chunk->row_count = chunk->signature_count = chunk->value_count = 0;
    table_free(&writer->signatures);
}

void chunk_writer_flush(struct chunk_writer *writer)
{
    if (writer->chunk->row_count)
        chunk_writer_close(writer, 0);
}

void chunk_writer_put(struct chunk_writer *writer, const struct stored_event *event)
{
    struct chunk *chunk = writer->chunk;
    const uint32_t words = event->signature.flags & FLAG_VALUES ? 1 + (uint32_t)*event->values : 0;
    if (chunk->row_count == CHUNK_ROWS || chunk->signature_count == CHUNK_SIGNATURES ||
        chunk->value_count + words > CHUNK_VALUES ||
        event->id != chunk->first_event + chunk->row_count)
        chunk_writer_flush(writer);
    if (!chunk->row_count)
        chunk->first_event = event->id;
    struct known_signature *known = table_get(&writer->signatures, &event->signature);
    writer->out->failed |= !known;
    if (!known)
        return;
    if (!known->place_plus_one) {
        chunk->signatures[chunk->signature_count++] = event->signature;
        known->place_plus_one = chunk->signature_count;
    }
    chunk->rows[chunk->row_count++] =
        row_of((uint32_t)known->place_plus_one - 1, event->row.enter_ticks, row_ticks(event->row));
    if (words)
        memcpy(&chunk->values[chunk->value_count], event->values, words * sizeof *event->values);
    chunk->value_count += words;
}
