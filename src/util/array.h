/* A growing array of items of one size. Growth moves the items. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct array {
    void *items;
    size_t count, capacity, item_size;
};

#define ARRAY_OF(type) ((struct array){.item_size = sizeof(type)})

/* Loops over pointers to the items. The array must not grow meanwhile. */
#define ARRAY_EACH(type, item, array)                                                              \
    for (__typeof__(type) *(item) = (array)->items;                                                \
         (item) && (item) < (__typeof__(type) *)(array)->items + (array)->count; (item)++)

/* Makes room for so many items in all. */
bool array_reserve(struct array *array, size_t capacity);

/* Adds a copy of `item`, or zeros if that is NULL. Returns the new item, or NULL. */
void *array_push(struct array *array, const void *item);

/* Adds a value, without a call where there is room. Without memory it is left out. */
#define ARRAY_ADD(array, type, value)                                                              \
    ((array)->count < (array)->capacity                                                            \
         ? (void)(((type *)(array)->items)[(array)->count++] = (value))                            \
         : (void)array_push(array, &(value)))

static inline void *array_at(const struct array *array, size_t index)
{
    return (char *)array->items + index * array->item_size;
}

/* NULL if the array is empty. */
static inline void *array_last(const struct array *array)
{
    return array->count ? array_at(array, array->count - 1) : NULL;
}

void array_sort(struct array *array, int (*compare)(const void *, const void *));

/* Compares items by their first 64-bit word. */
int by_first_word(const void *a, const void *b);

/* For an array in rising order of each item's first 64-bit word: how many are at most `limit`. */
size_t array_count_up_to(const struct array *array, uint64_t limit);

/* Leaves an empty array that can be used again. */
void array_free(struct array *array);
