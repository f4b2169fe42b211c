#include "page/shelf.h"

#include <string.h>
#include <zlib.h>

#include "util/common.h"

#define PACK_BYTES (192U << 10)
#define COMPRESSION_LEVEL 5

/* Browsers neither run nor parse a script of an unknown type, and base64 cannot end one early. */
#define PACK_START "<script type=\"application/x-pack\">"
#define PACK_END "</script>\n"
#define SHELF_START "<div class=\"shelf\" hidden>\n"
#define SHELF_END "</div>\n"

struct pack {
    uint64_t offset, size;
};

struct shelf shelf_on(struct scratch *scratch)
{
    return (struct shelf){scratch, .packs = ARRAY_OF(struct pack),
                          .page_bytes = strlen(SHELF_START SHELF_END)};
}

void shelf_clear(struct shelf *shelf)
{
    buffer_free(&shelf->open);
    array_free(&shelf->packs);
    columns_free(&shelf->index);
    *shelf = shelf_on(shelf->scratch);
}

static void close_pack(struct shelf *shelf)
{
    struct scratch *scratch = shelf->scratch;
    struct buffer packed = {0};
    uLongf size = compressBound(shelf->open.size);
    uint8_t *room = buffer_reserve(&packed, size);
    if (!room ||
        compress2(room, &size, shelf->open.data, shelf->open.size, COMPRESSION_LEVEL) != Z_OK) {
        error_set(scratch->pages.error, "out of memory");
    } else {
        pages_write(&scratch->pages, scratch->size, room, size);
        array_push(&shelf->packs, &(struct pack){scratch->size, size});
        scratch->size += size;
        shelf->page_bytes += strlen(PACK_START PACK_END) + (size + 2) / 3 * 4;
    }
    buffer_free(&packed);
    buffer_clear(&shelf->open);
}

struct buffer *shelf_add(struct shelf *shelf, const int64_t *keys, size_t key_count)
{
    if (shelf->open.size >= PACK_BYTES)
        close_pack(shelf);
    int64_t row[MOST_COLUMNS] = {(int64_t)shelf->packs.count, (int64_t)shelf->open.size};
    for (size_t i = 0; i < key_count; i++)
        row[2 + i] = keys[i];
    columns_add_row(&shelf->index, row, 2 + key_count);
    return &shelf->open;
}

void shelf_close(struct shelf *shelf)
{
    if (shelf->open.size)
        close_pack(shelf);
    columns_pack(&shelf->index, &shelf->open);
    close_pack(shelf);
}

static void write_base64(const uint8_t *bytes, size_t size, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t done = 0; done < size; done += 3) {
        const size_t count = LESSER(size - done, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes[done + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

void shelf_write(struct shelf *shelf, FILE *out)
{
    uint8_t bytes[3 * 4096];
    fputs(SHELF_START, out);
    ARRAY_EACH (const struct pack, pack, &shelf->packs) {
        fputs(PACK_START, out);
        for (uint64_t done = 0; done < pack->size; done += sizeof bytes) {
            const size_t size = LESSER(sizeof bytes, pack->size - done);
            pages_read(&shelf->scratch->pages, pack->offset + done, bytes, size);
            write_base64(bytes, size, out);
        }
        fputs(PACK_END, out);
    }
    fputs(SHELF_END, out);
}
