#include "analysis/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/common.h"

#define MOST_HELD_BYTES (256U << 10)
#define MOST_RECORD_BYTES (SPOOL_MOST_WORDS * VARINT_MAX_BYTES)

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

void spool_put(struct spool *spool, const void *record)
{
    uint8_t *next = buffer_reserve(&spool->held, MOST_RECORD_BYTES);
    if (!next)
        return;
    const size_t words = spool->words;
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)record + i * sizeof word, sizeof word);
        next = varint_write(next, zigzag(word - spool->previous[i]));
        spool->previous[i] = word;
    }
    spool->held.size = (size_t)(next - spool->held.data);
    if (spool->held.size >= MOST_HELD_BYTES)
        spill(spool);
}

struct segment spool_cut(struct spool *spool)
{
    struct segment segment = {spool->segment_start, spool->file_bytes + spool->held.size};
    spool->segment_start = segment.end;
    memset(spool->previous, 0, sizeof spool->previous);
    return segment;
}

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment)
{
    reader->spool = spool;
    reader->unread = segment;
    reader->next = reader->filled = 0;
    memset(reader->record, 0, sizeof reader->record);
}

static void refill(struct spool_reader *reader)
{
    struct spool *spool = reader->spool;
    reader->filled -= reader->next;
    memmove(reader->bytes, reader->bytes + reader->next, reader->filled);
    reader->next = 0;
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

const void *spool_next(struct spool_reader *reader)
{
    if (reader->filled - reader->next < MOST_RECORD_BYTES)
        refill(reader);
    struct cursor in = {.next = reader->bytes + reader->next,
                        .left = reader->filled - reader->next};
    const size_t words = reader->spool->words;
    for (size_t i = 0; i < words; i++)
        reader->record[i] += unzigzag(cursor_varint(&in));
    reader->next = reader->filled - in.left;
    return in.failed ? NULL : reader->record;
}
