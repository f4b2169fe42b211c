/* Turns a run's folder into an input of the fuzzer. Usage: seed RUN > INPUT
 *
 * The definitions of calls that the run never makes are left out, or nearly every mutation would
 * hit one of those. */

#include <stdio.h>
#include <stdlib.h>

#include "analysis/model/rank.h"
#include "fuzz/parts.h"
#include "trace/live.h"
#include "trace/tail.h"
#include "util/common.h"

static struct rank rank;

static void put_part(unsigned file, enum form form, const void *head, size_t head_bytes,
                     const void *body, size_t body_bytes)
{
    printf("%s%c%c", SEPARATOR, file, form);
    if (head_bytes)
        fwrite(head, 1, head_bytes, stdout);
    if (body_bytes)
        fwrite(body, 1, body_bytes, stdout);
}

static bool is_used(const struct call_record *call)
{
    bool used = call->class == CLASS_LIFE;
    TABLE_EACH (const struct site_total, site, &rank.sites)
        used |= site->call == call->id;
    TABLE_EACH (const struct current_record, current, &rank.currents)
        used |= current->call == call->id;
    return used;
}

/* Blocks move, so a heartbeat's ranges become one that covers the stream. */
static void trim(const struct block *block, struct cursor in, struct buffer *out)
{
    if (block->kind != BLOCK_RECORDS && block->kind != BLOCK_HEARTBEAT) {
        buffer_put(out, in.next, in.left);
        return;
    }
    struct call_record call;
    for (struct section section; section_next(&in, &section);)
        if (section.tag != block_range_layout.tag &&
            (!record_read(&section, &call_layout, &call, NULL) || is_used(&call)))
            section_write(out, section.tag, section.body.next, section.body.left);
    if (block->kind == BLOCK_HEARTBEAT)
        record_write(out, &block_range_layout,
                     &(struct block_range){sizeof(struct stream_header), 1 << 20});
}

static void put_blocks(unsigned file, const void *data, size_t size)
{
    struct buffer blocks = {0};
    buffer_put(&blocks, data, size);
    struct reader *reader = reader_over(&blocks);
    for (const struct block *block; (block = reader_next(reader));) {
        struct buffer payload = {0};
        trim(block, reader_payload(reader), &payload);
        put_part(file, FORM_BLOCK, block, sizeof *block, payload.data, payload.size);
        buffer_free(&payload);
    }
    reader_close(reader);
}

static void put_poke(unsigned file, const struct buffer *contents, const void *place, size_t size)
{
    const uint32_t offset = (uint32_t)((const uint8_t *)place - contents->data);
    put_part(file, FORM_POKE, &offset, sizeof offset, place, size);
}

static void put_live(unsigned file, const struct buffer *contents)
{
    const struct live_header *header = (const void *)contents->data;
    const struct live_slot *slot = (const void *)(contents->data + LIVE_PADDED(struct live_header));
    const struct chunk *chunk = &slot->chunk;
    put_blocks(file, header->outbox, header->outbox_bytes);
    put_part(file, FORM_SEAL, NULL, 0, NULL, 0);
    put_poke(file, contents, header, offsetof(struct live_header, outbox_offset));
    put_poke(file, contents, &header->record_bytes,
             sizeof header->record_bytes + header->record_bytes);
    put_poke(file, contents, &header->totals_only, sizeof header->totals_only);
    put_poke(file, contents, slot, offsetof(struct live_slot, fold.members[2]));
    put_poke(file, contents, chunk, offsetof(struct chunk, signatures));
    put_poke(file, contents, chunk->signatures, chunk->signature_count * sizeof *chunk->signatures);
    put_poke(file, contents, chunk->rows, chunk->row_count * sizeof *chunk->rows);
    put_poke(file, contents, chunk->values, chunk->value_count * sizeof *chunk->values);
}

static void put_file(const struct run *run, unsigned file)
{
    const struct path path = path_of_file(run, file);
    const unsigned kind =
        file < FIRST_RANK_FILE ? RANK_FILES : (file - FIRST_RANK_FILE) % RANK_FILES;
    const size_t header_bytes = kind == FILE_STREAM ? sizeof(struct stream_header) : 0;
    struct buffer contents = {0};
    if (kind == FILE_TAIL ? tail_read(path.text, &contents, &(uint64_t){0}) != TAIL_READ
                          : file_read(path.text, &contents) < 0)
        return;
    if (kind == FILE_STREAM) {
        rank_free(&rank);
        rank_load_totals(&rank, run, (file - FIRST_RANK_FILE) / RANK_FILES, &(struct error){0});
        put_part(file, FORM_BYTES, NULL, 0, contents.data, header_bytes);
    }
    if (file == FILE_MARKER || file == FILE_SUMMARY)
        put_part(file, FORM_BYTES, NULL, 0, contents.data, contents.size);
    else if (kind == FILE_LIVE)
        put_live(file, &contents);
    else
        put_blocks(file, contents.data + header_bytes, contents.size - header_bytes);
    if (kind == FILE_TAIL)
        put_part(file, FORM_SEAL, NULL, 0, NULL, 0);
    buffer_free(&contents);
}

int main(int count, char **arguments)
{
    struct run run;
    struct error error = {"usage: seed RUN > INPUT"};
    if (count == 2)
        error = (struct error){0};
    if (count != 2 || run_open(&run, arguments[1], &error) < 0) {
        complain("%s.", error.text);
        return EXIT_FAILURE;
    }
    for (unsigned file = 0; file < FILES; file++)
        put_file(&run, file);
    rank_free(&rank);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
