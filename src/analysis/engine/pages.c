#include "analysis/engine/pages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/hash.h"
#include "util/memory.h"

#define PAGE_DATA_BYTES 4088U
#define WAYS 4U /* A page may lie in any slot of its set. */
#define MIN_SETS 512U

struct page {
    uint8_t data[PAGE_DATA_BYTES];
    uint64_t check; /* Zero in a page that was never written. */
};

struct page_slot {
    uint64_t number;
    bool changed;
    struct page *page; /* NULL while it is empty. */
};

static void open_on(struct pages *pages, struct scratch_file file, bool writable)
{
    *pages = (struct pages){.file = file, .writable = writable, .error = file.error};
    pages->sets = MAX(2 * MIN((size_t)file.run->ranks, PAGES_MAX_CACHED_RANKS), MIN_SETS);
    pages->memory = memory_resize(NULL, pages->sets * WAYS * sizeof *pages->memory);
    pages->slots = pages->memory ? memory_allocate(pages->sets * WAYS, sizeof *pages->slots) : NULL;
    if (!pages->slots)
        error_set(pages->error, "out of memory");
}

void pages_open(struct pages *pages, const struct run *run, int descriptor, bool writable,
                struct error *error)
{
    open_on(pages, scratch_adopt(run, descriptor, error), writable);
}

void pages_open_scratch(struct pages *pages, const struct run *run, struct error *error)
{
    open_on(pages, scratch_for(run, error), true);
}

void pages_close(struct pages *pages)
{
    if (pages->error)
        scratch_close(&pages->file);
    free(pages->slots);
    free(pages->memory);
    *pages = (struct pages){0};
}

static uint64_t check_of(const struct page_slot *slot)
{
    return hash_bytes(slot->number, slot->page->data, PAGE_DATA_BYTES) | 1;
}

bool pages_recognize(struct cursor start)
{
    struct page first = {0};
    memcpy(&first, start.next, MIN(start.left, sizeof first));
    return first.check == check_of(&(struct page_slot){.page = &first});
}

static void store(struct pages *pages, struct page_slot *slot)
{
    if (!slot->page || !slot->changed)
        return;
    slot->changed = false;
    slot->page->check = check_of(slot);
    pages->file.error = pages->error;
    scratch_write(&pages->file, slot->page, sizeof *slot->page, slot->number * sizeof *slot->page);
}

static void load(struct pages *pages, struct page_slot *slot)
{
    bool read = scratch_try_read(&pages->file, slot->page, sizeof *slot->page,
                                 slot->number * sizeof *slot->page);
    bool unwritten = read ? !slot->page->check : errno == ENODATA;
    if (read && !unwritten && slot->page->check == check_of(slot))
        return;
    *slot->page = (struct page){0};
    if (!unwritten || !pages->writable) {
        pages->damaged = true;
        error_set(pages->error, "the query's working file was damaged; run the command again");
    }
}

static struct page_slot *slot_at(struct pages *pages, uint64_t offset)
{
    const uint64_t number = offset / PAGE_DATA_BYTES;
    struct page_slot *set =
        pages->slots + ((number * HASH_MULTIPLIER >> 32) * pages->sets >> 32) * WAYS;
    if (LIKELY(set->page && set->number == number))
        return set;
    size_t way = 0;
    while (way + 1 < WAYS && set[way].page && set[way].number != number)
        way++;
    struct page_slot slot = set[way];
    if (!slot.page || slot.number != number) {
        store(pages, &slot);
        slot = (struct page_slot){number,
                                  .page = slot.page ? slot.page : &pages->memory[pages->used++]};
        load(pages, &slot);
    }
    for (; way; way--)
        set[way] = set[way - 1];
    *set = slot;
    return set;
}

void pages_read(struct pages *pages, uint64_t offset, void *data, size_t size)
{
    if (!pages->slots)
        memset(data, 0, size);
    for (size_t done = 0, piece; pages->slots && done < size; done += piece) {
        size_t start = (offset + done) % PAGE_DATA_BYTES;
        piece = MIN(size - done, PAGE_DATA_BYTES - start);
        memcpy((char *)data + done, slot_at(pages, offset + done)->page->data + start, piece);
    }
}

void pages_write(struct pages *pages, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0, piece; pages->slots && done < size; done += piece) {
        struct page_slot *slot = slot_at(pages, offset + done);
        size_t start = (offset + done) % PAGE_DATA_BYTES;
        piece = MIN(size - done, PAGE_DATA_BYTES - start);
        memcpy(slot->page->data + start, (const char *)data + done, piece);
        slot->changed = true;
    }
}

void pages_flush(struct pages *pages)
{
    for (size_t i = 0; pages->slots && i < pages->sets * WAYS; i++)
        store(pages, &pages->slots[i]);
}
