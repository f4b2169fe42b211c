/* A hash table of structs whose first 64-bit words are their key.
 *
 * Entries lie in an array, in the order they came until one is removed. Adding or removing an
 * entry may move the others. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

struct table {
    struct array entries;
    size_t key_words;
    uint32_t *slots; /* The position of an entry plus one; zero where free. */
    size_t slot_count;
};

#define TABLE_OF(type, words)                                                                      \
    ((struct table){.entries = {.item_size = sizeof(type)}, .key_words = (words)})
#define TABLE_EACH(type, entry, table) ARRAY_EACH (type, entry, &(table)->entries)

/* The entry with this key, or NULL. */
void *table_find(const struct table *table, const void *key);

/* The entry with this key, added with its other fields zero if need be. NULL without memory. */
void *table_get(struct table *table, const void *key);

/* Adds a copy of an entry, in place of any with the same key. */
void table_put(struct table *table, const void *entry);

/* For entries whose words, after the key, are all sums: adds these to those with the same key. */
void table_add_sums(struct table *table, const void *entry);

/* Removes an entry that table_find or table_get has just returned. */
void table_remove(struct table *table, void *entry);

/* Replaces the entries of `copy`, a table of the same type. False without memory. */
bool table_copy(struct table *copy, const struct table *table);

/* Reorders the entries. They can still be looked up. */
void table_sort(struct table *table, int (*compare)(const void *, const void *));

/* Leaves an empty table that can be used again. */
void table_free(struct table *table);
