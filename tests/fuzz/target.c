/* A libFuzzer target for all that reads a run: it writes the folder that its input describes, and
 * then watches it as `top` does, merges it, and uses both the stored results and the new ones. */

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "fuzz/parts.h"
#include "fuzz/uses.h"
#include "live/job_status.h"
#include "merge/merge.h"
#include "merge/stored.h"
#include "output/common/sentences.h"
#include "output/report/text_live.h"
#include "trace/live.h"
#include "trace/tail.h"
#include "util/common.h"
#include "util/hash.h"
#include "util/helper.h"

#define LIVE_BYTES(slots) (LIVE_PADDED(struct live_header) + (slots)*LIVE_PADDED(struct live_slot))
#define MAX_POKED_OFFSET LIVE_BYTES(2)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* In place of the helper process, which would open whatever paths the input names. */
int helper_ask(const char *name, const struct buffer *input, int64_t deadline_ns,
               struct buffer *answer, struct error *error)
{
    (void)name, (void)input, (void)deadline_ns, (void)answer;
    return error_set(error, "there is no helper");
}

struct part {
    unsigned file, form;
    struct cursor body;
};

static struct array split(const uint8_t *data, size_t size)
{
    struct array parts = ARRAY_OF(struct part);
    const uint8_t *end = data + size;
    for (const uint8_t *next = memmem(data, size, SEPARATOR, SEPARATOR_BYTES); next;) {
        const uint8_t *start = next + SEPARATOR_BYTES;
        next = memmem(start, (size_t)(end - start), SEPARATOR, SEPARATOR_BYTES);
        const size_t length = (size_t)((next ? next : end) - start);
        if (length >= 2)
            array_push(&parts,
                       &(struct part){start[0] % FILES, start[1] % FORMS, {start + 2, length - 2}});
    }
    return parts;
}

struct file {
    int descriptor;
    struct buffer bytes;
    struct tail_header tail;
};

static void append_block(struct file *file, struct cursor body)
{
    static struct packer packer;
    struct block block;
    const struct cursor header = cursor_take(&body, sizeof block);
    if (header.failed)
        return;
    memcpy(&block, header.next, sizeof block);
    block_pack(&packer, block, &(struct buffer){(uint8_t *)body.next, body.left}, 1, &file->bytes);
}

static void seal(struct file *files, unsigned number)
{
    if (number < FIRST_RANK_FILE)
        return;
    const unsigned kind = (number - FIRST_RANK_FILE) % RANK_FILES;
    struct file *file = &files[number];
    const uint64_t stream_bytes = files[number - kind].bytes.size;
    const uint32_t outbox_bytes = (uint32_t)file->bytes.size;
    if (kind == FILE_TAIL) {
        tail_write(file->descriptor, &file->tail, &file->bytes, stream_bytes);
    } else if (kind == FILE_LIVE && ftruncate(file->descriptor, LIVE_BYTES(1)) == 0) {
        write_fully_at(file->descriptor, file->bytes.data, outbox_bytes,
                       offsetof(struct live_header, outbox));
        write_fully_at(file->descriptor, &outbox_bytes, sizeof outbox_bytes,
                       offsetof(struct live_header, outbox_bytes));
        write_fully_at(file->descriptor, &stream_bytes, sizeof stream_bytes,
                       offsetof(struct live_header, outbox_offset));
    }
    if (kind != FILE_STREAM)
        buffer_clear(&file->bytes);
}

static void poke(const struct file *file, struct cursor body)
{
    uint32_t offset;
    const struct cursor place = cursor_take(&body, sizeof offset);
    if (place.failed)
        return;
    memcpy(&offset, place.next, sizeof offset);
    write_fully_at(file->descriptor, body.next, body.left, offset % MAX_POKED_OFFSET);
}

static void write_folder(const struct run *run, const struct array *parts)
{
    struct file files[FILES] = {0};
    for (unsigned file = 0; file < FILES; file++)
        unlink(path_of_file(run, file).text);
    ARRAY_EACH (const struct part, part, parts) {
        struct file *file = &files[part->file];
        if (!file->descriptor)
            file->descriptor = open(path_of_file(run, part->file).text, O_WRONLY | O_CREAT, 0600);
        if (file->descriptor < 0)
            abort();
        if (part->form == FORM_BYTES)
            buffer_put(&file->bytes, part->body.next, part->body.left);
        else if (part->form == FORM_BLOCK)
            append_block(file, part->body);
        else if (part->form == FORM_SEAL)
            seal(files, part->file);
    }
    for (struct file *file = files; file < files + FILES; file++)
        write_fully_at(file->descriptor, file->bytes.data, file->bytes.size, 0);
    ARRAY_EACH (const struct part, part, parts)
        if (part->form == FORM_POKE)
            poke(&files[part->file], part->body);
    for (struct file *file = files; file < files + FILES; file++) {
        if (file->descriptor)
            close(file->descriptor);
        buffer_free(&file->bytes);
    }
}

static void read_stored(const struct run *run, size_t choice)
{
    struct merged merged = {0};
    merged.summary = summary_load(run, &merged.arena);
    timeline_init(&merged.timeline);
    symbols_init(&merged.symbols);
    if (merged.summary && timeline_load(&merged.timeline, run) &&
        symbols_load(&merged.symbols, run))
        use_run(run, &merged, choice);
    merged_free(&merged);
}

struct job {
    const struct run *run;
    struct merged merged;
};

static void merge(struct exchange *exchange, void *context)
{
    struct job *job = context;
    merge_run(job->run, exchange, 0, &job->merged);
}

static void watch_twice(const struct run *run)
{
    struct watch watch;
    struct symbols symbols;
    struct buffer text = {0};
    symbols_init(&symbols);
    if (watch_open(&watch, run, &(struct error){0}) == 0) {
        watch_refresh(&watch, false);
        watch_refresh(&watch, false);
        struct run_summary summary = {0};
        struct arena arena = {0};
        job_status_of_watch(&watch, &symbols, &summary, &arena);
        report_hang(&summary, &text);
        report_recent(&summary, 10, &text);
        report_current_calls(&summary, 2, &text);
        arena_free(&arena);
    }
    buffer_free(&text);
    symbols_free(&symbols);
    watch_close(&watch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct run run = {path_format("fuzzed-run")};
    if (make_folders(run_rank_folder(&run, 0).text) < 0)
        abort();
    struct array parts = split(data, size);
    write_folder(&run, &parts);
    array_free(&parts);
    /* A larger job differs only in how many streams are missing. */
    if (run_open(&run, "fuzzed-run", &(struct error){0}) < 0 || run.ranks > 2 * MAX_FUZZED_RANKS)
        return 0;
    run.read_only = true;
    const size_t choice = hash_bytes(0, data, size);
    read_stored(&run, choice);
    watch_twice(&run);
    struct job job = {&run};
    exchange_run_threads(1, merge, &job);
    if (job.merged.summary)
        use_run(&run, &job.merged, choice);
    merged_free(&job.merged);
    return 0;
}

/* Changes one section of a block and keeps its size right, so that those after it survive. Half the
 * time one of its varints is replaced, by a number near some power of two. */
static void mutate_section(struct cursor payload, unsigned *seed, struct buffer *out)
{
    size_t count = 0;
    struct section section;
    for (struct cursor in = payload; section_next(&in, &section);)
        count++;
    const size_t chosen = (size_t)rand_r(seed) % MAX(count, 1);
    for (size_t i = 0; section_next(&payload, &section); i++) {
        struct cursor in = section.body;
        struct buffer body = {0};
        if (i == chosen && rand_r(seed) % 2) {
            for (int skipped = rand_r(seed) % (in.left > 100 ? 100 : 16); skipped && in.left;
                 skipped--)
                buffer_put_varint(&body, cursor_varint(&in));
            cursor_varint(&in);
            const int bits = rand_r(seed) % 2 ? rand_r(seed) % 64 : rand_r(seed) % 4;
            buffer_put_varint(&body, (UINT64_C(1) << bits) + (uint64_t)(rand_r(seed) % 5 - 3));
            buffer_put(&body, in.next, in.left);
        } else {
            buffer_put(&body, in.next, in.left);
            if (i == chosen && buffer_reserve(&body, 16))
                body.size = LLVMFuzzerMutate(body.data, body.size, body.size + 16);
        }
        section_write(out, section.tag, body.data, body.size);
        buffer_free(&body);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct array parts = split(data, size);
    const struct part part =
        parts.count ? *(struct part *)array_at(&parts, (size_t)rand_r(&seed) % parts.count)
                    : (struct part){0};
    array_free(&parts);
    if (!part.body.left || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, most);

    struct buffer out = {0};
    const size_t before = (size_t)(part.body.next - data);
    const size_t kept = part.form == FORM_BLOCK ? MIN(sizeof(struct block), part.body.left) : 0;
    if (kept && rand_r(&seed) % 4) {
        buffer_put(&out, data, before + kept);
        mutate_section((struct cursor){part.body.next + kept, part.body.left - kept}, &seed, &out);
    } else {
        /* In a block's header, or anywhere in the body. */
        const size_t length = kept && rand_r(&seed) % 2 ? kept : part.body.left;
        buffer_put(&out, data, before + part.body.left);
        const size_t mutated = LLVMFuzzerMutate(out.data + before, length, length);
        out.size -= length == part.body.left ? length - mutated : 0;
    }
    buffer_put(&out, part.body.next + part.body.left, size - before - part.body.left);
    size = MIN(out.size, most);
    memcpy(data, out.data, size);
    buffer_free(&out);
    return size;
}
