#include "util/table.h"

#include <stdlib.h>

#include "util/common.h"
#include "util/hash.h"
#include "util/memory.h"

static uint64_t word_at(const void *key, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)key + index * sizeof word, sizeof word);
    return word;
}

HOT size_t home_of(const struct table *table, const void *key, size_t key_words)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < key_words; i++) {
        hash = (hash ^ word_at(key, i)) * HASH_MULTIPLIER;
        hash ^= hash >> 32;
    }
    return hash * HASH_MULTIPLIER >> 32 & (table->slot_count - 1);
}

static void *entry_in(const struct table *table, size_t slot)
{
    return array_at(&table->entries, table->slots[slot] - 1);
}

HOT bool same_key(const void *a, const void *b, size_t key_words)
{
    for (size_t i = 0; i < key_words; i++)
        if (word_at(a, i) != word_at(b, i))
            return false;
    return true;
}

HOT size_t search(const struct table *table, const void *key, size_t key_words)
{
    size_t slot = home_of(table, key, key_words);
    while (table->slots[slot] && !same_key(entry_in(table, slot), key, key_words))
        slot = (slot + 1) & (table->slot_count - 1);
    return slot;
}

/* The slot that holds the key, or the free one where it belongs. */
HOT size_t slot_of(const struct table *table, const void *key)
{
    return table->key_words == 1 ? search(table, key, 1) : search(table, key, table->key_words);
}

static void fill_slots(struct table *table)
{
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    for (size_t i = 0; i < table->entries.count; i++)
        table->slots[slot_of(table, array_at(&table->entries, i))] = (uint32_t)i + 1;
}

static bool grow(struct table *table)
{
    size_t count = table->slot_count ? 2 * table->slot_count : 16;
    uint32_t *slots = memory_resize(table->slots, count * sizeof *slots);
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_count = count;
    fill_slots(table);
    return true;
}

void *table_find(const struct table *table, const void *key)
{
    if (!table->entries.count)
        return NULL;
    size_t slot = slot_of(table, key);
    return table->slots[slot] ? entry_in(table, slot) : NULL;
}

void *table_get(struct table *table, const void *key)
{
    if (2 * table->entries.count >= table->slot_count && !grow(table))
        return NULL;
    size_t slot = slot_of(table, key);
    if (table->slots[slot])
        return entry_in(table, slot);
    void *entry = array_push(&table->entries, NULL);
    if (!entry)
        return NULL;
    table->slots[slot] = (uint32_t)table->entries.count;
    return memcpy(entry, key, table->key_words * sizeof(uint64_t));
}

void table_put(struct table *table, const void *entry)
{
    void *place = table_get(table, entry);
    if (place)
        memcpy(place, entry, table->entries.item_size);
}

void table_add_sums(struct table *table, const void *entry)
{
    const uint64_t *more = entry;
    uint64_t *words = table_get(table, entry);
    for (size_t i = table->key_words; words && i < table->entries.item_size / sizeof *words; i++)
        words[i] += more[i];
}

void table_remove(struct table *table, void *entry)
{
    size_t mask = table->slot_count - 1;
    size_t hole = slot_of(table, entry);
    uint32_t position = table->slots[hole];

    /* Pull later keys of the same cluster back, so that no search stops short at the hole. */
    for (size_t slot = (hole + 1) & mask; table->slots[slot]; slot = (slot + 1) & mask) {
        size_t home = home_of(table, entry_in(table, slot), table->key_words);
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            table->slots[hole] = table->slots[slot];
            hole = slot;
        }
    }
    table->slots[hole] = 0;

    void *last = array_at(&table->entries, table->entries.count - 1);
    if (last != entry) {
        table->slots[slot_of(table, last)] = position;
        memcpy(entry, last, table->entries.item_size);
    }
    table->entries.count--;
}

bool table_copy(struct table *copy, const struct table *table)
{
    const size_t count = table->entries.count;
    table_free(copy);
    if (!count)
        return true;
    copy->slots = memory_resize(NULL, table->slot_count * sizeof *table->slots);
    if (!copy->slots || !array_reserve(&copy->entries, count)) {
        table_free(copy);
        return false;
    }
    memcpy(copy->entries.items, table->entries.items, count * table->entries.item_size);
    memcpy(copy->slots, table->slots, table->slot_count * sizeof *table->slots);
    copy->entries.count = count;
    copy->slot_count = table->slot_count;
    return true;
}

void table_sort(struct table *table, int (*compare)(const void *, const void *))
{
    array_sort(&table->entries, compare);
    if (table->slots)
        fill_slots(table);
}

void table_free(struct table *table)
{
    array_free(&table->entries);
    free(table->slots);
    table->slots = NULL;
    table->slot_count = 0;
}
