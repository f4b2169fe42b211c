#include "query/excerpt.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/chunk_writer.h"
#include "util/command_line.h"

enum stage {
    BEFORE_WINDOW,
    IN_WINDOW,
    PAST_WINDOW,
};

struct thread_output {
    uint64_t thread;
    uint32_t chunks;
    enum stage stage; /* As of its latest call, whose parts may follow in the next chunk. */
};

struct dropped_phases {
    uint64_t thread, name, count;
};

struct output {
    struct excerpt *excerpt;
    uint32_t rank;
    struct path path;
    int descriptor;
    struct buffer blocks;
    struct chunk_writer writer;
    struct table threads, phases;
};

static void flush_blocks(struct output *output, bool packed)
{
    if (!packed)
        error_set(output->excerpt->error, "out of memory");
    else if (write_fully(output->descriptor, output->blocks.data, output->blocks.size) < 0)
        error_set_errno(output->excerpt->error, "cannot write %s", output->path.text);
    buffer_clear(&output->blocks);
}

static void put_block(struct output *output, const struct block *block, const void *data,
                      size_t size)
{
    struct buffer payload = {.data = (uint8_t *)data, .size = size};
    if (size)
        flush_blocks(output, block_pack(&output->writer.encoder.packer, *block, &payload, 1,
                                        &output->blocks));
}

static void put_samples(struct output *output, const struct block *block, struct cursor in)
{
    SCOPED(buffer) kept = {0};
    for (struct sample sample; sample_next(&in, &sample);)
        if (sample.ticks && excerpt_holds(output->excerpt, output->rank, sample.ticks))
            sample_write(&kept, &sample);
    put_block(output, block, kept.data, kept.size);
}

static bool may_be_linked(const struct signature *signature)
{
    const unsigned kind = signature->kind;
    if (kind == EVENT_SEND || kind == EVENT_RECEIVE || kind == EVENT_POST || kind == EVENT_PROBE)
        return signature->peer != PEER_NONE;
    return kind == EVENT_COLLECTIVE || kind == EVENT_COMPLETE || kind == EVENT_PAIR_END ||
           kind == EVENT_PICK_UP;
}

static struct signature in_excerpt(struct output *output, struct signature signature, uint64_t id)
{
    const unsigned kind = signature.kind;
    /* The copy has only messages that are linked, so it needs no tallies. */
    if (kind == EVENT_SKIP)
        signature.flags &= ~(uint32_t)FLAG_VALUES;
    if (!may_be_linked(&signature))
        return signature;
    struct analysed *trace = &output->excerpt->trace;
    uint64_t position = analysed_position(trace, output->rank, id);
    uint8_t fate = FATE_NONE;
    if (position != NOWHERE)
        pages_read(&output->excerpt->linked, position, &fate, 1);
    if (fate == FATE_KEPT || (fate == FATE_NONE && kind == EVENT_COMPLETE && position != NOWHERE &&
                              !(analysed_node(trace, position).marks & MARK_UNLINKED)))
        return signature;
    signature.peer = PEER_OUTSIDE;
    signature.kind = kind == EVENT_COLLECTIVE ? EVENT_CALL : signature.kind;
    return signature;
}

/* An event is kept if it reaches into the window. Those that are must follow each other, so a call
 * is not if one that it made from a callback began too late. */
static enum stage stage_at(const struct output *output, enum stage before, struct row row)
{
    const struct excerpt *excerpt = output->excerpt;
    if (before == PAST_WINDOW ||
        excerpt_ns(excerpt, output->rank, row.enter_ticks) > excerpt->window.to_ns)
        return PAST_WINDOW;
    const int64_t exit_ns = excerpt_ns(excerpt, output->rank, row.enter_ticks + row_ticks(row));
    return exit_ns >= excerpt->window.from_ns ? IN_WINDOW : before;
}

/* Iterations are counted, so a phase that is kept says how many of its name were not. */
static void follow_phase(struct output *output, const struct thread_output *thread,
                         struct signature *signature)
{
    struct dropped_phases *dropped =
        table_get(&output->phases, (uint64_t[]){thread->thread, signature->object});
    if (dropped)
        signature->bytes = dropped->count += thread->stage == BEFORE_WINDOW;
}

static void put_events(struct output *output, const struct chunk *whole)
{
    struct thread_output *thread =
        table_get(&output->threads, &(uint64_t){event_thread(whole->first_event)});
    const uint64_t *values = whole->values;
    if (!thread)
        return;
    output->writer.sequence = thread->chunks;
    for (uint32_t i = 0; i < whole->row_count; i++) {
        struct row row = whole->rows[i];
        struct signature signature = whole->signatures[row_signature(row)];
        uint64_t id = whole->first_event + i;
        /* The recorder's own time may be noted after a later event. */
        if (!(signature.flags & FLAG_PART) && signature.kind != EVENT_OVERHEAD)
            thread->stage = stage_at(output, thread->stage, row);
        if (signature.kind == EVENT_PHASE)
            follow_phase(output, thread, &signature);
        if (thread->stage == IN_WINDOW)
            chunk_writer_put(
                &output->writer,
                &(struct stored_event){id, in_excerpt(output, signature, id), row, values});
        values += signature.flags & FLAG_VALUES ? 1 + *values : 0;
    }
    chunk_writer_flush(&output->writer);
    thread->chunks = output->writer.sequence;
    flush_blocks(output, !output->blocks.failed);
}

/* Thinned chunks do not count on from each other. */
static void copy_events(struct output *output, struct block block, struct cursor payload)
{
    struct thread_output *thread = table_get(&output->threads, &(uint64_t){block.thread});
    block.sequence = thread ? thread->chunks++ : 0;
    put_block(output, &block, payload.next, payload.left);
}

/* An earlier version may have stored secrets with the command. */
static void put_records(struct output *output, const struct block *block, struct cursor in)
{
    SCOPED(buffer) records = {0};
    SCOPED(pool) pool = {0};
    for (struct section section; section_next(&in, &section);) {
        struct process_record process;
        if (record_read(&section, &process_layout, &process, NULL)) {
            process.command = command_line_cleaned(process.command, &pool);
            record_write(&records, &process_layout, &process);
        } else {
            section_write(&records, section.tag, section.body.next, section.body.left);
        }
    }
    put_block(output, block, records.data, records.size);
}

static void put_stream(struct output *output, struct reader *reader)
{
    const struct excerpt *excerpt = output->excerpt;
    const bool cuts = !window_is_whole(excerpt->window);
    buffer_put(&output->blocks, &(struct stream_header){STREAM_MAGIC, FORMAT_VERSION, output->rank},
               sizeof(struct stream_header));
    flush_blocks(output, !output->blocks.failed);
    for (const struct block *block;
         !error_is_set(excerpt->error) && (block = reader_next(reader));) {
        output->writer.anchor = block->anchor;
        if (cuts && block->kind == BLOCK_EVENTS) {
            const struct chunk *chunk = reader_chunk(reader);
            if (chunk)
                put_events(output, chunk);
        } else if (block->kind == BLOCK_EVENTS) {
            copy_events(output, *block, reader_payload(reader));
        } else if (cuts && block->kind == BLOCK_SAMPLES) {
            put_samples(output, block, reader_payload(reader));
        } else if (block->kind == BLOCK_RECORDS) {
            put_records(output, block, reader_payload(reader));
        } else {
            struct cursor payload = reader_payload(reader);
            put_block(output, block, payload.next, payload.left);
        }
    }
    if (reader_damage(reader))
        error_set(excerpt->error, "the stream of rank %u %s; leave it out with --ranks",
                  output->rank, reader_damage(reader));
}

static void write_rank(struct excerpt *excerpt, uint32_t rank, const struct run *copy)
{
    struct error unreadable = {0};
    struct reader *reader = reader_open(excerpt->run, rank, &unreadable);
    if (!reader) {
        error_set(excerpt->error, "%s; leave rank %u out with --ranks", unreadable.text, rank);
        return;
    }
    struct output output = {
        .excerpt = excerpt,
        .rank = rank,
        .path = run_rank_file(copy, rank, RANK_STREAM),
        .descriptor = -1,
        .threads = TABLE_OF(struct thread_output, 1),
        .phases = TABLE_OF(struct dropped_phases, 2),
    };
    if (make_folders(run_rank_folder(copy, rank).text) == 0)
        output.descriptor =
            open(output.path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (!chunk_writer_open(&output.writer, &output.blocks))
        error_set(excerpt->error, "out of memory");
    else if (output.descriptor >= 0)
        put_stream(&output, reader);
    if (output.descriptor < 0 || close(output.descriptor) < 0)
        error_set_errno(excerpt->error, "cannot write %s", output.path.text);
    table_free(&output.threads);
    table_free(&output.phases);
    buffer_free(&output.blocks);
    chunk_writer_free(&output.writer);
    reader_close(reader);
}

void excerpt_write(const struct selection *selection, const struct run *copy, struct error *error)
{
    const struct run *run = selection->run;
    struct excerpt excerpt = {run, selection->window, .error = error};
    if (!window_is_whole(excerpt.window) &&
        merged_open_trace(&excerpt.trace, run, selection->merged, error) == 0) {
        pages_open(&excerpt.linked, run, run->ranks, error);
        excerpt_find_links(&excerpt);
    }
    ARRAY_EACH (const struct range, range, &selection->ranks)
        for (uint32_t rank = range->first; rank <= range->last && !error_is_set(error); rank++)
            write_rank(&excerpt, rank, copy);
    pages_close(&excerpt.linked);
    analysed_close(&excerpt.trace);
}
