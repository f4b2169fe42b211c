#include "analysis/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/packed_rows.h"
#include "util/common.h"
#include "util/memory.h"

#define MOST_HELD_BYTES (256U << 10)

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes)
{
    *spool = (struct spool){
        .worker = worker,
        .words = record_bytes / sizeof(uint64_t),
        .descriptor = -1,
    };
}

void spool_close(struct spool *spool)
{
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    spool->descriptor = -1;
    buffer_free(&spool->held);
    free(spool->block);
    spool->block = spool->next = spool->end = NULL;
}

/* The run's folder comes before /tmp, which on a compute node is often part of its memory. */
static int open_scratch(const struct run *run)
{
    const char *folders[] = {getenv("TMPDIR"), run->read_only ? NULL : run->folder.text, "/tmp"};
    int descriptor = -1;
    for (size_t i = 0; i < COUNT_OF(folders) && descriptor < 0; i++) {
        if (!folders[i] || !*folders[i])
            continue;
        struct path path = path_format("%s/mpiprof-scratch-XXXXXX", folders[i]);
        descriptor = mkostemp(path.text, O_CLOEXEC);
        if (descriptor >= 0)
            unlink(path.text);
    }
    return descriptor;
}

static void spill(struct spool *spool)
{
    if (spool->descriptor < 0)
        spool->descriptor = open_scratch(spool->worker->run);
    if (spool->descriptor < 0 || write_fully_at(spool->descriptor, spool->held.data,
                                                spool->held.size, spool->file_bytes) < 0)
        error_set_errno(&spool->worker->error, "cannot write a scratch file (TMPDIR says where)");
    spool->file_bytes += spool->held.size;
    buffer_clear(&spool->held);
}

static void store_block(struct spool *spool)
{
    if (spool->next == spool->block)
        return;
    const size_t count = (size_t)(spool->next - spool->block) / spool->words;
    uint8_t *room = buffer_reserve(&spool->held, PACKED_MOST_BYTES(SPOOL_BLOCK_WORDS));
    spool->next = spool->block;
    if (room)
        spool->held.size += rows_pack(spool->block, count, spool->words, room);
    if (spool->held.size >= MOST_HELD_BYTES)
        spill(spool);
}

bool spool_turn_block(struct spool *spool)
{
    store_block(spool);
    if (!spool->block && (spool->block = memory_allocate(SPOOL_BLOCK_WORDS + 1, sizeof(uint64_t))))
        spool->end = spool->block + SPOOL_BLOCK_WORDS / spool->words * spool->words;
    spool->next = spool->block;
    return spool->block;
}

struct segment spool_cut(struct spool *spool)
{
    store_block(spool);
    struct segment segment = {spool->segment_start, spool->file_bytes + spool->held.size};
    spool->segment_start = segment.end;
    return segment;
}

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment)
{
    reader->spool = spool;
    reader->unread = segment;
    reader->taken = reader->filled = 0;
    reader->record = reader->last = NULL;
}

static void refill(struct spool_reader *reader)
{
    struct spool *spool = reader->spool;
    reader->filled -= reader->taken;
    memmove(reader->bytes, reader->bytes + reader->taken, reader->filled);
    reader->taken = 0;
    while (reader->filled < sizeof reader->bytes && reader->unread.start < reader->unread.end) {
        uint64_t start = reader->unread.start;
        size_t size = LESSER(sizeof reader->bytes - reader->filled, reader->unread.end - start);
        uint8_t *room = reader->bytes + reader->filled;
        if (start >= spool->file_bytes) {
            memcpy(room, spool->held.data + (start - spool->file_bytes), size);
        } else {
            size = LESSER(size, spool->file_bytes - start);
            if (read_fully_at(spool->descriptor, room, size, start) < 0) {
                error_set_errno(&spool->worker->error, "cannot read a scratch file");
                reader->unread.start = reader->unread.end;
                reader->filled = 0;
                return;
            }
        }
        reader->filled += size;
        reader->unread.start += size;
    }
}

const void *spool_next_block(struct spool_reader *reader)
{
    const size_t words = reader->spool->words;
    if (reader->filled - reader->taken < PACKED_MOST_BYTES(SPOOL_BLOCK_WORDS))
        refill(reader);
    if (reader->taken == reader->filled)
        return NULL;
    struct cursor in = {reader->bytes + reader->taken, reader->filled - reader->taken};
    const size_t count = rows_unpack(&in, words, reader->block, SPOOL_BLOCK_WORDS / words);
    reader->taken = reader->filled - in.left;
    if (!count) {
        error_set(&reader->spool->worker->error, "a scratch file is damaged");
        return NULL;
    }
    reader->last = reader->block + (count - 1) * words;
    return reader->record = reader->block;
}
