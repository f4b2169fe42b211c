#include "trace/compaction.h"

#include "util/memory.h"

#define COPIED_BYTES (128U << 10) /* At a time. */

int compaction_start(struct compaction *compaction, const struct run *run, uint32_t rank,
                     struct thinning_aim aim, uint64_t whole_from_bytes, int descriptor)
{
    *compaction = (struct compaction){.descriptor = descriptor,
                                      .header = {{THINNED_MAGIC, FORMAT_VERSION, rank}},
                                      .whole_from_bytes = whole_from_bytes,
                                      .written_bytes = sizeof compaction->header};
    if (!rewriter_open(&compaction->rewriter, aim))
        return error_set(&compaction->error, "out of memory");
    if (!(compaction->reader = reader_open_stream(run, rank, &compaction->error)))
        return -1;
    compaction->read_bytes = reader_next_offset(compaction->reader);
    compaction->whole_from_bytes = MAX(whole_from_bytes, reader_thinned_end(compaction->reader));
    return 0;
}

void compaction_free(struct compaction *compaction)
{
    reader_close(compaction->reader);
    rewriter_free(&compaction->rewriter);
}

static void write_out(struct compaction *compaction)
{
    struct buffer *out = &compaction->rewriter.out;
    if (out->failed || memory_ran_out())
        error_set(&compaction->error, "out of memory");
    else if (write_fully_at(compaction->descriptor, out->data, out->size,
                            compaction->written_bytes) < 0)
        error_set_errno(&compaction->error, "cannot write the thinned stream");
    compaction->written_bytes += out->size;
    out->size = 0;
}

static void rewrite_block(struct compaction *compaction)
{
    struct reader *reader = compaction->reader;
    const struct block *block =
        compaction->read_bytes < compaction->whole_from_bytes ? reader_next(reader) : NULL;
    if (block) {
        rewriter_add(&compaction->rewriter, reader, block);
        compaction->read_bytes = reader_next_offset(reader);
    } else {
        compaction->thinning = rewriter_finish(&compaction->rewriter);
        compaction->is_copying = true;
    }
    write_out(compaction);
    if (reader_damage(reader))
        error_set(&compaction->error, "the stream %s", reader_damage(reader));
    if (block)
        return;
    compaction->header.thinned_end = compaction->read_bytes;
    compaction->header.removed_bytes = compaction->read_bytes - compaction->written_bytes;
    if (compaction->written_bytes > compaction->read_bytes)
        error_set(&compaction->error, "thinning does not make the stream smaller");
}

static void copy_bytes(struct compaction *compaction, uint64_t stream_bytes)
{
    struct buffer *out = &compaction->rewriter.out;
    const size_t size = MIN(stream_bytes - compaction->read_bytes, COPIED_BYTES);
    uint8_t *room = buffer_reserve(out, size);
    if (room && reader_read_bytes(compaction->reader, room, size, compaction->read_bytes) < 0)
        error_set_errno(&compaction->error, "cannot read the stream");
    out->size = size;
    write_out(compaction);
    compaction->read_bytes += size;
}

bool compaction_step(struct compaction *compaction, uint64_t stream_bytes)
{
    if (error_is_set(&compaction->error) ||
        (compaction->is_copying && compaction->read_bytes >= stream_bytes))
        return false;
    if (compaction->is_copying)
        copy_bytes(compaction, stream_bytes);
    else
        rewrite_block(compaction);
    return true;
}

int compaction_finish(struct compaction *compaction, uint64_t stream_bytes)
{
    while (compaction_step(compaction, stream_bytes))
        continue;
    if (!error_is_set(&compaction->error) &&
        write_fully_at(compaction->descriptor, &compaction->header, sizeof compaction->header, 0) <
            0)
        error_set_errno(&compaction->error, "cannot write the thinned stream");
    return error_is_set(&compaction->error) ? -1 : 0;
}
