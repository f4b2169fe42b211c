#include "output/page/blob_list.h"

#include <string.h>
#include <zlib.h>

#include "util/common.h"

#define PACK_BYTES (192U << 10)
#define COMPRESSION_LEVEL 5

/* Browsers neither run nor parse a script of an unknown type, and base64 cannot end one early. */
#define PACK_START "<script type=\"application/x-pack\">"
#define PACK_END "</script>\n"
#define BLOB_LIST_START "<div class=\"shelf\" hidden>\n"
#define BLOB_LIST_END "</div>\n"

struct pack {
    uint64_t offset, size;
};

struct blob_list blob_list_on(struct scratch *scratch)
{
    return (struct blob_list){scratch, .packs = ARRAY_OF(struct pack),
                              .page_bytes = strlen(BLOB_LIST_START BLOB_LIST_END)};
}

void blob_list_clear(struct blob_list *blob_list)
{
    buffer_free(&blob_list->open);
    array_free(&blob_list->packs);
    columns_free(&blob_list->index);
    *blob_list = blob_list_on(blob_list->scratch);
}

static void close_pack(struct blob_list *blob_list)
{
    struct scratch *scratch = blob_list->scratch;
    struct buffer packed = {0};
    uLongf size = compressBound(blob_list->open.size);
    uint8_t *room = buffer_reserve(&packed, size);
    if (!room || compress2(room, &size, blob_list->open.data, blob_list->open.size,
                           COMPRESSION_LEVEL) != Z_OK) {
        error_set(scratch->pages.file.error, "out of memory");
    } else {
        pages_write(&scratch->pages, scratch->size, room, size);
        array_push(&blob_list->packs, &(struct pack){scratch->size, size});
        scratch->size += size;
        blob_list->page_bytes += strlen(PACK_START PACK_END) + (size + 2) / 3 * 4;
    }
    buffer_free(&packed);
    buffer_clear(&blob_list->open);
}

struct buffer *blob_list_add(struct blob_list *blob_list, const int64_t *keys, size_t key_count)
{
    if (blob_list->open.size >= PACK_BYTES)
        close_pack(blob_list);
    int64_t row[MAX_COLUMNS] = {(int64_t)blob_list->packs.count, (int64_t)blob_list->open.size};
    for (size_t i = 0; i < key_count; i++)
        row[2 + i] = keys[i];
    columns_add_row(&blob_list->index, row, 2 + key_count);
    return &blob_list->open;
}

void blob_list_close(struct blob_list *blob_list)
{
    if (blob_list->open.size)
        close_pack(blob_list);
    columns_pack(&blob_list->index, &blob_list->open);
    close_pack(blob_list);
}

static void write_base64(const uint8_t *bytes, size_t size, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t done = 0; done < size; done += 3) {
        const size_t count = MIN(size - done, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes[done + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

void blob_list_write(struct blob_list *blob_list, FILE *out)
{
    uint8_t bytes[3 * 4096];
    fputs(BLOB_LIST_START, out);
    ARRAY_EACH (const struct pack, pack, &blob_list->packs) {
        fputs(PACK_START, out);
        for (uint64_t done = 0; done < pack->size; done += sizeof bytes) {
            const size_t size = MIN(sizeof bytes, pack->size - done);
            pages_read(&blob_list->scratch->pages, pack->offset + done, bytes, size);
            write_base64(bytes, size, out);
        }
        fputs(PACK_END, out);
    }
    fputs(BLOB_LIST_END, out);
}
