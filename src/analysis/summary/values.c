#include "analysis/summary/values.h"

#include <stdlib.h>
#include <string.h>

#include "trace/block.h"
#include "util/memory.h"
#include "util/whole.h"

int64_t seconds_to_ns(double seconds)
{
    return (int64_t)whole_up_to(seconds * NS_PER_S, MAX_NS);
}

/* Each block starts with the address of the one before it. */
void *arena_allocate(struct arena *arena, size_t size)
{
    void **block = memory_allocate(1, sizeof *block + size);
    if (!block)
        return NULL;
    *block = (void *)arena->newest_block;
    arena->newest_block = block;
    return (void *)(block + 1);
}

const char *arena_text(struct arena *arena, const char *text)
{
    return pool_keep(&arena->texts, text);
}

const char *arena_text_or_null(struct arena *arena, const char *text)
{
    return text && *text ? arena_text(arena, text) : NULL;
}

void arena_free(struct arena *arena)
{
    while (arena->newest_block) {
        void **block = arena->newest_block;
        arena->newest_block = (void **)*block;
        free((void *)block);
    }
    pool_free(&arena->texts);
}

void list_open(any_list *list)
{
    static max_align_t no_rows;
    *list = (any_list){&no_rows, 0};
}

/* A list is full whenever its count is a power of two. */
void list_add(struct arena *arena, any_list *list, const void *row, size_t row_size)
{
    if ((list->count & (list->count - 1)) == 0) {
        void *rows = arena_allocate(arena, MAX(2 * list->count, 1) * row_size);
        if (!rows)
            return;
        list->rows = list->count ? memcpy(rows, list->rows, list->count * row_size) : rows;
    }
    memcpy((char *)list->rows + list->count++ * row_size, row, row_size);
}

struct sized_row {
    double size;
    const char *row;
};

static int largest_first(const void *left, const void *right)
{
    const struct sized_row *a = left;
    const struct sized_row *b = right;
    const int order = COMPARE(b->size, a->size);
    return order ? order : COMPARE(a->row, b->row);
}

void list_sort(struct arena *arena, any_list *list, size_t row_size,
               double (*size_of)(const void *row))
{
    SCOPED(array) order = ARRAY_OF(struct sized_row);
    for (size_t i = 0; i < list->count; i++) {
        const char *row = (const char *)list->rows + i * row_size;
        array_push(&order, &(struct sized_row){size_of(row), row});
    }
    array_sort(&order, largest_first);
    list->count = 0;
    ARRAY_EACH (const struct sized_row, entry, &order)
        list_add(arena, list, entry->row, row_size);
}
