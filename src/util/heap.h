/* A binary heap in an array of structs of 64-bit words, with the least first word on top.
 *
 * The item's size is given at each call, so that the compiler knows it. */
#pragma once

#include "util/array.h"
#include "util/words.h"

HOT uint64_t heap_key(const char *items, size_t place, size_t item_size)
{
    return *(const uint64_t *)(items + place * item_size);
}

/* UINT64_MAX if the heap is empty. */
HOT uint64_t heap_least(const struct array *heap)
{
    return heap->count ? heap_key(heap->items, 0, 0) : UINT64_MAX;
}

/* Without memory the item is left out. */
HOT void heap_push(struct array *heap, const void *item, size_t item_size)
{
    size_t place = heap->count;
    if (LIKELY(place < heap->capacity))
        heap->count++;
    else if (!array_push(heap, NULL))
        return;
    char *items = heap->items;
    for (; place && heap_key(items, (place - 1) / 2, item_size) > heap_key(item, 0, 0);
         place = (place - 1) / 2)
        copy_words(items + place * item_size, items + (place - 1) / 2 * item_size, item_size);
    copy_words(items + place * item_size, item, item_size);
}

/* Removes the top of a heap that is not empty. */
HOT void heap_pop(struct array *heap, size_t item_size)
{
    char *items = heap->items;
    const size_t last = --heap->count;
    size_t place = 0;
    if (!last)
        return;
    for (size_t child; (child = 2 * place + 1) < last; place = child) {
        child += heap_key(items, child + 1, item_size) < heap_key(items, child, item_size);
        if (heap_key(items, last, item_size) <= heap_key(items, child, item_size))
            break;
        copy_words(items + place * item_size, items + child * item_size, item_size);
    }
    copy_words(items + place * item_size, items + last * item_size, item_size);
}
