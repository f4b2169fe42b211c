#include "output/page/blob_list.h"

#include <string.h>
#include <zlib.h>

#include "util/common.h"

#define PACK_BYTES (192U << 10)

/* Browsers neither run nor parse a script of an unknown type, and base64 cannot end one early. */
#define PACK_START "<script type=\"application/x-pack\">"
#define PACK_END "</script>\n"
#define BLOB_LIST_START "<div class=\"blobs\" hidden>\n"
#define BLOB_LIST_END "</div>\n"

struct pack {
    uint64_t offset, size;
};

struct blob_list blob_list_on(struct pack_store *store, int level)
{
    return (struct blob_list){store, level, .packs = ARRAY_OF(struct pack),
                              .page_bytes = strlen(BLOB_LIST_START BLOB_LIST_END)};
}

static void *compress_pack(void *argument)
{
    struct deflation *job = argument;
    uLongf size = job->packed.capacity;
    const bool is_done =
        compress2(job->packed.data, &size, job->raw.data, job->raw.size, job->list->level) == Z_OK;
    job->packed.size = is_done ? size : 0;
    return NULL;
}

/* Stores the oldest packs, until only so many are still being compressed. */
static void finish_deflations(struct pack_store *store, uint64_t left)
{
    while (store->started - store->finished > left) {
        struct deflation *job = &store->deflations[store->finished++ % MAX_DEFLATIONS];
        if (job->has_thread)
            pthread_join(job->thread, NULL);
        const size_t size = job->packed.size;
        if (!size)
            error_set(store->file.error, "out of memory");
        array_push(&job->list->packs,
                   &(struct pack){scratch_append(&store->file, job->packed.data, size), size});
        job->list->page_bytes += strlen(PACK_START PACK_END) + (size + 2) / 3 * 4;
        job->list->stored_raw_bytes += job->raw.size;
        buffer_free(&job->raw);
        buffer_free(&job->packed);
    }
}

void blob_list_clear(struct blob_list *list)
{
    if (list->closed_packs)
        finish_deflations(list->store, 0);
    buffer_free(&list->open);
    array_free(&list->packs);
    columns_free(&list->index);
    *list = blob_list_on(list->store, list->level);
}

static void close_pack(struct blob_list *list)
{
    finish_deflations(list->store, MAX_DEFLATIONS - 1);
    struct deflation *job = &list->store->deflations[list->store->started++ % MAX_DEFLATIONS];
    *job = (struct deflation){list, list->open};
    list->closed_raw_bytes += list->open.size;
    list->closed_packs++;
    list->open = (struct buffer){0};
    if (buffer_reserve(&job->packed, compressBound(job->raw.size)) &&
        !(job->has_thread = pthread_create(&job->thread, NULL, compress_pack, job) == 0))
        compress_pack(job);
}

double blob_list_expected_bytes(const struct blob_list *list)
{
    return (double)list->page_bytes * (double)(list->closed_raw_bytes + list->open.size) /
           (double)MAX(list->stored_raw_bytes, 1);
}

struct buffer *blob_list_add(struct blob_list *list, const int64_t *keys, size_t key_count)
{
    if (list->open.size >= PACK_BYTES)
        close_pack(list);
    int64_t row[2 + MAX_KEYS] = {(int64_t)list->closed_packs, (int64_t)list->open.size};
    for (size_t i = 0; i < key_count; i++)
        row[2 + i] = keys[i];
    columns_add_row(&list->index, row, COUNT_OF(row));
    return &list->open;
}

void blob_list_close(struct blob_list *list)
{
    if (list->open.size)
        close_pack(list);
    columns_pack(&list->index, &list->open);
    close_pack(list);
    finish_deflations(list->store, 0);
}

/* Returns the end of what it wrote. */
static char *put_base64(const uint8_t *bytes, size_t size, char *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; size; size -= MIN(size, 3), bytes += 3) {
        const uint32_t group =
            (uint32_t)bytes[0] << 16 | (size > 1 ? bytes[1] : 0U) << 8 | (size > 2 ? bytes[2] : 0U);
        *out++ = digits[group >> 18];
        *out++ = digits[group >> 12 & 63];
        *out++ = (char)(size > 1 ? digits[group >> 6 & 63] : '=');
        *out++ = (char)(size > 2 ? digits[group & 63] : '=');
    }
    return out;
}

void blob_list_write(struct blob_list *list, FILE *out)
{
    uint8_t bytes[3 * 4096];
    char text[4 * 4096];
    fputs(BLOB_LIST_START, out);
    ARRAY_EACH (const struct pack, pack, &list->packs) {
        fputs(PACK_START, out);
        for (uint64_t done = 0; done < pack->size; done += sizeof bytes) {
            const size_t size = MIN(sizeof bytes, pack->size - done);
            if (scratch_read(&list->store->file, bytes, size, pack->offset + done))
                fwrite(text, (size_t)(put_base64(bytes, size, text) - text), 1, out);
        }
        fputs(PACK_END, out);
    }
    fputs(BLOB_LIST_END, out);
}
