#include "util/array.h"

#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

bool array_reserve(struct array *array, size_t capacity)
{
    if (capacity <= array->capacity)
        return true;
    void *items = memory_resize(array->items, capacity * array->item_size);
    if (!items)
        return false;
    array->items = items;
    array->capacity = capacity;
    return true;
}

void *array_push(struct array *array, const void *item)
{
    if (array->count == array->capacity &&
        !array_reserve(array, array->count ? 2 * array->count : 8))
        return NULL;
    void *place = array_at(array, array->count++);
    return item ? memcpy(place, item, array->item_size) : memset(place, 0, array->item_size);
}

void array_sort(struct array *array, int (*compare)(const void *, const void *))
{
    if (array->count > 1)
        qsort(array->items, array->count, array->item_size, compare);
}

int by_first_word(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

size_t array_count_up_to(const struct array *array, uint64_t limit)
{
    size_t low = 0;
    for (size_t high = array->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)array_at(array, middle) <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void array_free(struct array *array)
{
    free(array->items);
    *array = (struct array){.item_size = array->item_size};
}
