#include "trace/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "trace/bundle.h"
#include "trace/live.h"
#include "trace/tail.h"
#include "util/common.h"
#include "util/memory.h"

#define NO_MORE_CHUNKS UINT64_MAX
#define MAX_REMOVED_BYTES (UINT64_C(1) << 62)
#define MAX_VIEW_BYTES (UINT64_C(256) << 20)

struct thread_progress {
    uint64_t thread;
    uint64_t next_sequence;
};

/* Offsets run through the file's bytes and on into the recovered ones. */
struct reader {
    int descriptor;
    uint64_t file_offset; /* Of the stream, in a bundle. */
    uint64_t file_bytes;
    uint64_t removed_bytes, thinned_end; /* As in a thinned_header. */
    uint64_t whole_bytes; /* A block that begins later may have been cut by the rank's end. */
    struct buffer recovered;
    uint64_t payload_offset, next_offset;
    uint32_t most_events;
    uint64_t last_offset; /* Of a block that is wanted. */
    bool borrows_file, narrowed;
    bool resumed; /* Its threads' chunks may start with any. */
    uint32_t thread;
    struct block block;
    struct table threads;
    uint32_t summed_samples; /* The latest batch of them. */
    const char *damage;
    struct packer own_packer, *packer;
    struct buffer stored, payload;
    struct chunk *chunk;
};

static void note_damage(struct reader *reader, const char *what)
{
    if (!reader->damage)
        reader->damage = what;
}

/* A rank's files as they were at one time. */
struct rank_view {
    uint64_t rank;
    struct leftovers leftovers;
    const char *damage;
    uint64_t from_bytes;
};

struct rank_views {
    struct table ranks;
    uint64_t held_bytes;
    struct packer
        packer; /* For all their readers. To make one takes as long as to read a short rank. */
};

struct rank_views *rank_views_create(void)
{
    struct rank_views *views = memory_allocate(1, sizeof *views);
    if (views)
        views->ranks = TABLE_OF(struct rank_view, 1);
    return views;
}

void rank_views_destroy(struct rank_views *views)
{
    if (!views)
        return;
    TABLE_EACH (struct rank_view, view, &views->ranks)
        buffer_free(&view->leftovers.blocks);
    table_free(&views->ranks);
    packer_free(&views->packer);
    free(views);
}

void rank_views_put_increment(struct rank_views *views, uint32_t rank, struct increment *increment)
{
    struct rank_view *view = table_get(&views->ranks, &(uint64_t){rank});
    if (view)
        *view = (struct rank_view){rank,
                                   {increment->to_bytes, increment->to_bytes, increment->blocks},
                                   .from_bytes = increment->from_bytes};
    else
        buffer_free(&increment->blocks);
    increment->blocks = (struct buffer){0};
}

/* The tail comes first, then the live file, and last the stream's size: each is at least as new as
 * the one before, so that in a running job they leave no gap. */
static struct rank_view look_at(const struct run *run, uint32_t rank)
{
    struct rank_view view = {rank, {.max_bytes = UINT64_MAX}};
    struct leftovers *leftovers = &view.leftovers;
    SCOPED(buffer) tail = {0};
    if (tail_read(run_rank_file(run, rank, RANK_TAIL).text, &tail, &leftovers->min_bytes) ==
        TAIL_DAMAGED)
        view.damage = "has a damaged tail";
    SCOPED_FILE live =
        open(run_rank_file(run, rank, RANK_LIVE).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (live >= 0 && !live_recover(live, rank, leftovers))
        view.damage = "has lost its newest events";
    buffer_put(&leftovers->blocks, tail.data, tail.size);
    return view;
}

static struct rank_view copy_of(struct rank_view view)
{
    const struct buffer blocks = view.leftovers.blocks;
    view.leftovers.blocks = (struct buffer){0};
    buffer_put(&view.leftovers.blocks, blocks.data, blocks.size);
    return view;
}

static int open_file(struct reader *reader, const struct run *run, uint32_t rank,
                     struct error *error)
{
    struct thinned_header thinned = {0};
    struct stream_header *const header = &thinned.stream;
    struct stream_file file;
    const char *const path = file.path.text;
    if ((reader->descriptor = stream_file_open(run, rank, &file)) < 0)
        return error_set_errno(error, "cannot open %s", path);
    const bool has_header =
        file.size >= sizeof *header &&
        read_fully_at(reader->descriptor, header, sizeof *header, file.offset) == 0;
    const bool is_thinned =
        has_header && memcmp(header->magic, THINNED_MAGIC, sizeof header->magic) == 0 &&
        read_fully_at(reader->descriptor, &thinned, sizeof thinned, file.offset) == 0 &&
        thinned.removed_bytes < MAX_REMOVED_BYTES;
    if (!is_thinned &&
        (!has_header || memcmp(header->magic, STREAM_MAGIC, sizeof header->magic) != 0))
        return error_set(error, "%s is not a stream", path);
    if (!header->version || header->version > FORMAT_VERSION)
        return error_set(error, "%s is in format %u, which this mpiprof cannot read", path,
                         header->version);
    if (header->rank != rank)
        return error_set(error, "%s belongs to rank %u", path, header->rank);
    reader->removed_bytes = thinned.removed_bytes;
    reader->thinned_end = thinned.thinned_end;
    reader->file_offset = file.offset;
    reader->file_bytes = thinned.removed_bytes + file.size;
    reader->next_offset = thinned.removed_bytes + (is_thinned ? sizeof thinned : sizeof *header);
    return 0;
}

struct reader *reader_over(struct buffer *blocks)
{
    struct reader *reader = memory_allocate(1, sizeof *reader);
    if (reader) {
        reader->descriptor = -1;
        reader->packer = &reader->own_packer;
        reader->last_offset = reader->whole_bytes = UINT64_MAX;
        reader->threads = TABLE_OF(struct thread_progress, 1);
        reader->recovered = *blocks;
    } else {
        buffer_free(blocks);
    }
    *blocks = (struct buffer){0};
    return reader;
}

struct reader *reader_open_stream(const struct run *run, uint32_t rank, struct error *error)
{
    struct reader *reader = reader_over(&(struct buffer){0});
    if (!reader)
        error_set(error, "out of memory");
    else if (open_file(reader, run, rank, error) == 0)
        return reader;
    reader_close(reader);
    return NULL;
}

struct reader *reader_open(const struct run *run, uint32_t rank, struct error *error)
{
    struct rank_view *kept = run->views ? table_find(&run->views->ranks, &(uint64_t){rank}) : NULL;
    struct rank_view view = kept ? copy_of(*kept) : look_at(run, rank);
    struct leftovers *leftovers = &view.leftovers;
    struct reader *reader = reader_open_stream(run, rank, error);
    if (!reader) {
        buffer_free(&leftovers->blocks);
        return NULL;
    }
    reader->file_bytes = leftovers->max_bytes = MIN(leftovers->max_bytes, reader->file_bytes);
    reader->next_offset = MIN(MAX(reader->next_offset, view.from_bytes), reader->file_bytes);
    reader->resumed = view.from_bytes != 0;
    if (leftovers->min_bytes)
        reader->whole_bytes = leftovers->min_bytes;
    reader->recovered = leftovers->blocks;
    reader->damage = reader->file_bytes < leftovers->min_bytes ? "is cut short" : view.damage;
    struct rank_views *views = run->views;
    if (views)
        reader->packer = &views->packer;
    if (views && !kept && views->held_bytes + leftovers->blocks.size <= MAX_VIEW_BYTES &&
        (kept = table_get(&views->ranks, &view))) {
        *kept = copy_of(view);
        views->held_bytes += leftovers->blocks.size;
    }
    return reader;
}

struct reader *reader_open_events(const struct run *run, uint32_t rank, struct error *error)
{
    const struct thinned_rank *thinned =
        run->thinned ? table_find(&run->thinned->ranks, &(uint64_t){rank}) : NULL;
    if (!thinned)
        return reader_open(run, rank, error);
    struct reader *reader = reader_over(&(struct buffer){0});
    if (!reader) {
        error_set(error, "out of memory");
        return NULL;
    }
    reader->descriptor = run->thinned->descriptor;
    reader->borrows_file = true;
    reader->next_offset = thinned->from_bytes;
    reader->file_bytes = thinned->to_bytes;
    return reader;
}

int reader_read_bytes(const struct reader *reader, void *data, size_t size, uint64_t offset)
{
    return read_fully_at(reader->descriptor, data, size,
                         reader->file_offset + offset - reader->removed_bytes);
}

uint64_t reader_thinned_end(const struct reader *reader)
{
    return reader->thinned_end;
}

uint64_t reader_next_offset(const struct reader *reader)
{
    return reader->next_offset;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    if (!reader->borrows_file)
        file_close(&reader->descriptor);
    buffer_free(&reader->recovered);
    buffer_free(&reader->stored);
    buffer_free(&reader->payload);
    table_free(&reader->threads);
    packer_free(&reader->own_packer);
    free(reader->chunk);
    free(reader);
}

static uint64_t end_of_source(const struct reader *reader, uint64_t offset)
{
    return reader->file_bytes + (offset < reader->file_bytes ? 0 : reader->recovered.size);
}

static bool read_at(struct reader *reader, void *data, size_t size, uint64_t offset)
{
    if (offset + size > end_of_source(reader, offset))
        return false;
    if (offset < reader->file_bytes)
        return reader_read_bytes(reader, data, size, offset) == 0;
    if (size)
        memcpy(data, reader->recovered.data + (offset - reader->file_bytes), size);
    return true;
}

static bool read_header(struct reader *reader)
{
    struct block *block = &reader->block;
    uint64_t offset = reader->next_offset;
    uint64_t end = end_of_source(reader, offset);
    bool read = read_at(reader, block, sizeof *block, offset);
    bool sound = read && block_is_sound(block);
    reader->payload_offset = offset + sizeof *block;
    reader->next_offset = reader->payload_offset + block->stored_bytes;
    if (sound && reader->next_offset <= end)
        return true;
    if (offset < reader->whole_bytes || offset >= reader->file_bytes)
        note_damage(reader, read && !sound ? "is damaged" : "is cut short");
    reader->next_offset = end;
    return false;
}

/* A leftover may repeat a chunk that reached the stream after all. */
static bool is_next_chunk(struct reader *reader)
{
    if (reader->narrowed && reader->block.thread != reader->thread)
        return false;
    struct thread_progress *progress =
        table_get(&reader->threads, &(uint64_t){reader->block.thread});
    const bool is_thinned = reader->block.kind == BLOCK_THINNED;
    reader->most_events = chunk_most_rows(&reader->block);
    reader->block.kind = BLOCK_EVENTS;
    if (progress && (is_thinned ? progress->next_sequence != NO_MORE_CHUNKS
                                : reader->resumed && !progress->next_sequence))
        progress->next_sequence = reader->block.sequence;
    if (!progress || reader->block.sequence < progress->next_sequence)
        return false;
    if (reader->block.sequence > progress->next_sequence) {
        note_damage(reader, "lacks some of its events");
        progress->next_sequence = NO_MORE_CHUNKS;
        return false;
    }
    progress->next_sequence++;
    return true;
}

/* And so it may a batch of summed samples. */
static bool is_new(struct reader *reader)
{
    const struct block *block = &reader->block;
    if (block->kind == BLOCK_EVENTS || block->kind == BLOCK_THINNED)
        return is_next_chunk(reader);
    if (block->kind != BLOCK_SAMPLES || !block->sequence)
        return true;
    const bool later = block->sequence > reader->summed_samples;
    reader->summed_samples = MAX(reader->summed_samples, block->sequence);
    return later;
}

const struct block *reader_next(struct reader *reader)
{
    while (reader->next_offset < reader->file_bytes + reader->recovered.size &&
           reader->next_offset <= reader->last_offset)
        if (read_header(reader) && is_new(reader))
            return &reader->block;
    return NULL;
}

void reader_mark(const struct reader *reader, struct block_range *range)
{
    range->last = reader->payload_offset - sizeof reader->block;
    if (!range->first)
        range->first = range->last;
}

void reader_narrow(struct reader *reader, struct block_range range, uint32_t thread)
{
    reader->next_offset = MAX(reader->next_offset, range.first);
    reader->last_offset = range.last;
    reader->narrowed = true;
    reader->thread = thread;
}

struct cursor reader_payload(struct reader *reader)
{
    const struct block *block = &reader->block;
    uint8_t *stored = buffer_reserve(&reader->stored, block->stored_bytes);
    if (stored && read_at(reader, stored, block->stored_bytes, reader->payload_offset) &&
        block_unpack(reader->packer, block, stored, &reader->payload))
        return cursor_over(&reader->payload);
    note_damage(reader, "is damaged");
    return (struct cursor){.failed = true};
}

uint32_t reader_most_events(const struct reader *reader)
{
    return reader->block.kind == BLOCK_EVENTS ? reader->most_events : 0;
}

const struct chunk *reader_chunk(struct reader *reader)
{
    if (!reader->chunk)
        reader->chunk = memory_resize(NULL, sizeof *reader->chunk);
    if (reader->chunk &&
        chunk_decode(&reader->block, reader_payload(reader), &reader->stored, reader->chunk))
        return reader->chunk;
    note_damage(reader, "is damaged");
    struct thread_progress *progress =
        table_find(&reader->threads, &(uint64_t){reader->block.thread});
    if (progress)
        progress->next_sequence = NO_MORE_CHUNKS;
    return NULL;
}

const char *reader_damage(const struct reader *reader)
{
    return reader->damage;
}
