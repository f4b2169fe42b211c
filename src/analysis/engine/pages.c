#include "analysis/engine/pages.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash.h"
#include "util/memory.h"

/* The cache has room for a few pages of each rank, up to this many. */
#define MAX_CACHED_RANKS 2048U
#define WAYS 4U /* A page may lie in any slot of its set. */
#define MIN_SETS 128U

void pages_open(struct pages *pages, const struct run *run, struct error *error)
{
    *pages = (struct pages){scratch_for(run, error)};
    pages->sets = MAX(2 * MIN((size_t)run->ranks, MAX_CACHED_RANKS), MIN_SETS);
    pages->memory = memory_resize(NULL, pages->sets * WAYS * PAGE_BYTES);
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
    if (slot->changed)
        scratch_write(&pages->file, slot->page, PAGE_BYTES, slot->number * PAGE_BYTES);
    *slot = (struct page_slot){
        number, .page = slot->page ? slot->page : pages->memory + pages->used++ * PAGE_BYTES};
    if (number * PAGE_BYTES >= pages->file.size ||
        !scratch_read(&pages->file, slot->page, PAGE_BYTES, number * PAGE_BYTES))
        memset(slot->page, 0, PAGE_BYTES);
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
    const uint64_t number = offset / PAGE_BYTES;
    struct page_slot *set =
        pages->slots + ((number * HASH_MULTIPLIER >> 32) * pages->sets >> 32) * WAYS;
    if (UNLIKELY(!set->page || set->number != number))
        bring_to_front(pages, set, number);
    set->changed |= is_to_change;
    return set->page + offset % PAGE_BYTES;
}

void pages_read(struct pages *pages, uint64_t offset, void *data, size_t size)
{
    if (!pages->slots)
        memset(data, 0, size);
    for (size_t done = 0, piece; pages->slots && done < size; done += piece) {
        piece = MIN(size - done, PAGE_BYTES - (offset + done) % PAGE_BYTES);
        memcpy((char *)data + done, byte_at(pages, offset + done, false), piece);
    }
}

void pages_write(struct pages *pages, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0, piece; pages->slots && done < size; done += piece) {
        piece = MIN(size - done, PAGE_BYTES - (offset + done) % PAGE_BYTES);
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
