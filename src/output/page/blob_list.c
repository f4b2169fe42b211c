#include "output/page/blob_list.h"

#include <string.h>
#include <zlib.h>

#include "util/common.h"

#define PACK_BYTES (192U << 10)
#define COMPRESSION_LEVEL 5

/* Browsers neither run nor parse a script of an unknown type, and base64 cannot end one early. */
#define PACK_START "<script type=\"application/x-pack\">"
#define PACK_END "</script>\n"
#define BLOB_LIST_START "<div class=\"blobs\" hidden>\n"
#define BLOB_LIST_END "</div>\n"

struct pack {
    uint64_t offset, size;
};

struct blob_list blob_list_on(struct scratch *scratch)
{
    return (struct blob_list){scratch, .packs = ARRAY_OF(struct pack),
                              .page_bytes = strlen(BLOB_LIST_START BLOB_LIST_END)};
}

static void *compress_pack(void *argument)
{
    struct deflation *job = argument;
    uLongf size = job->packed.capacity;
    const bool is_done =
        compress2(job->packed.data, &size, job->raw.data, job->raw.size, COMPRESSION_LEVEL) == Z_OK;
    job->packed.size = is_done ? size : 0;
    return NULL;
}

static void finish_deflation(struct scratch *scratch)
{
    struct deflation *job = &scratch->deflation;
    const size_t *size = &job->packed.size;
    if (!job->list)
        return;
    if (job->is_aside)
        pthread_join(job->thread, NULL);
    if (!*size)
        error_set(scratch->pages.file.error, "out of memory");
    pages_write(&scratch->pages, scratch->size, job->packed.data, *size);
    array_push(&job->list->packs, &(struct pack){scratch->size, *size});
    scratch->size += *size;
    job->list->page_bytes += strlen(PACK_START PACK_END) + (*size + 2) / 3 * 4;
    buffer_free(&job->raw);
    buffer_free(&job->packed);
    *job = (struct deflation){0};
}

void blob_list_clear(struct blob_list *list)
{
    if (list->scratch && list->scratch->deflation.list == list)
        finish_deflation(list->scratch);
    buffer_free(&list->open);
    array_free(&list->packs);
    columns_free(&list->index);
    *list = blob_list_on(list->scratch);
}

/* Another thread deflates it while the next is filled. */
static void close_pack(struct blob_list *list)
{
    struct deflation *job = &list->scratch->deflation;
    finish_deflation(list->scratch);
    *job = (struct deflation){list, list->open};
    list->open = (struct buffer){0};
    list->closed_packs++;
    if (buffer_reserve(&job->packed, compressBound(job->raw.size)) &&
        !(job->is_aside = pthread_create(&job->thread, NULL, compress_pack, job) == 0))
        compress_pack(job);
}

struct buffer *blob_list_add(struct blob_list *list, const int64_t *keys, size_t key_count)
{
    if (list->open.size >= PACK_BYTES)
        close_pack(list);
    int64_t row[MAX_COLUMNS] = {(int64_t)list->closed_packs, (int64_t)list->open.size};
    for (size_t i = 0; i < key_count; i++)
        row[2 + i] = keys[i];
    columns_add_row(&list->index, row, 2 + key_count);
    return &list->open;
}

void blob_list_close(struct blob_list *list)
{
    if (list->open.size)
        close_pack(list);
    columns_pack(&list->index, &list->open);
    close_pack(list);
    finish_deflation(list->scratch);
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

void blob_list_write(struct blob_list *list, FILE *out)
{
    uint8_t bytes[3 * 4096];
    fputs(BLOB_LIST_START, out);
    ARRAY_EACH (const struct pack, pack, &list->packs) {
        fputs(PACK_START, out);
        for (uint64_t done = 0; done < pack->size; done += sizeof bytes) {
            const size_t size = MIN(sizeof bytes, pack->size - done);
            pages_read(&list->scratch->pages, pack->offset + done, bytes, size);
            write_base64(bytes, size, out);
        }
        fputs(PACK_END, out);
    }
    fputs(BLOB_LIST_END, out);
}
