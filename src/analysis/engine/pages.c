#include "analysis/engine/pages.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash.h"
#include "util/memory.h"

#define WAYS 4U /* A page may lie in any slot of its set. */
#define MIN_SETS 128U

/* Many readers get smaller pages, for as long as that keeps the cache within this. */
#define CACHE_BYTES (16U << 20)
#define MAX_PAGE_BITS 12U
#define MIN_PAGE_BITS 7U

#define SUMMED_BYTES (64U << 10) /* At a time. */

static size_t page_bytes(const struct pages *pages)
{
    return (size_t)1 << pages->page_bits;
}

void pages_open(struct pages *pages, const struct run *run, size_t readers, struct error *error)
{
    *pages = (struct pages){scratch_for(run, error), .sets = MAX(readers, MIN_SETS),
                            .page_bits = MAX_PAGE_BITS};
    while (pages->page_bits > MIN_PAGE_BITS && pages->sets * WAYS * page_bytes(pages) > CACHE_BYTES)
        pages->page_bits--;
    pages->memory = memory_resize(NULL, pages->sets * WAYS * page_bytes(pages));
    pages->slots = pages->memory ? memory_allocate(pages->sets * WAYS, sizeof *pages->slots) : NULL;
    if (!pages->slots)
        error_set(error, "out of memory");
}

void pages_close(struct pages *pages)
{
    if (pages->file.error)
        scratch_close(&pages->file);
    free(pages->slots);
    free(pages->memory);
    *pages = (struct pages){0};
}

static void replace(struct pages *pages, struct page_slot *slot, uint64_t number)
{
    const size_t size = page_bytes(pages);
    if (slot->changed)
        scratch_write(&pages->file, slot->page, size, slot->number * size);
    *slot = (struct page_slot){number, .page = slot->page ? slot->page
                                                          : pages->memory + pages->used++ * size};
    if (number * size >= pages->file.size ||
        !scratch_read(&pages->file, slot->page, size, number * size))
        memset(slot->page, 0, size);
}

static void bring_to_front(struct pages *pages, struct page_slot *set, uint64_t number)
{
    size_t way = 0;
    while (way + 1 < WAYS && set[way].page && set[way].number != number)
        way++;
    struct page_slot slot = set[way];
    if (!slot.page || slot.number != number)
        replace(pages, &slot, number);
    for (; way; way--)
        set[way] = set[way - 1];
    *set = slot;
}

HOT uint8_t *byte_at(struct pages *pages, uint64_t offset, bool is_to_change)
{
    const uint64_t number = offset >> pages->page_bits;
    struct page_slot *set =
        pages->slots + ((number * HASH_MULTIPLIER >> 32) * pages->sets >> 32) * WAYS;
    if (UNLIKELY(!set->page || set->number != number))
        bring_to_front(pages, set, number);
    set->changed |= is_to_change;
    return set->page + (offset & (page_bytes(pages) - 1));
}

static size_t rest_of_page(const struct pages *pages, uint64_t offset)
{
    return page_bytes(pages) - (offset & (page_bytes(pages) - 1));
}

void pages_read(struct pages *pages, uint64_t offset, void *data, size_t size)
{
    if (!pages->slots && size)
        memset(data, 0, size);
    for (size_t done = 0, piece; pages->slots && done < size; done += piece) {
        piece = MIN(size - done, rest_of_page(pages, offset + done));
        memcpy((char *)data + done, byte_at(pages, offset + done, false), piece);
    }
}

const void *pages_view(struct pages *pages, uint64_t offset, void *copy, size_t size)
{
    if (LIKELY(pages->slots && rest_of_page(pages, offset) >= size))
        return byte_at(pages, offset, false);
    pages_read(pages, offset, copy, size);
    return copy;
}

void pages_write(struct pages *pages, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0, piece; pages->slots && done < size; done += piece) {
        piece = MIN(size - done, rest_of_page(pages, offset + done));
        memcpy(byte_at(pages, offset + done, true), (const char *)data + done, piece);
    }
}

int64_t pages_number(struct pages *pages, uint64_t place)
{
    int64_t number = 0;
    if (pages->slots)
        memcpy(&number, byte_at(pages, place * sizeof number, false), sizeof number);
    return number;
}

void pages_set_number(struct pages *pages, uint64_t place, int64_t number)
{
    if (pages->slots)
        memcpy(byte_at(pages, place * sizeof number, true), &number, sizeof number);
}

void pages_add_up(struct pages *pages, struct exchange *exchange, uint64_t count,
                  size_t record_bytes, record_adder *add)
{
    if (exchange->workers == 1)
        return;
    void *records = memory_resize(NULL, SUMMED_BYTES);
    const uint64_t most = SUMMED_BYTES / record_bytes;
    for (uint64_t done = 0; done < count && !exchange->abandoned; done += most) {
        const size_t taken = records ? MIN(count - done, most) : 0;
        pages_read(pages, done * record_bytes, records, taken * record_bytes);
        exchange_add_up(exchange, records, taken, record_bytes, add);
        pages_write(pages, done * record_bytes, records, taken * record_bytes);
    }
    free(records);
}
