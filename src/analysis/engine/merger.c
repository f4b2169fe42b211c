#include "analysis/engine/merger.h"

#include "analysis/engine/row_order.h"
#include "util/memory.h"

#define FEW_RUNS 4

struct head {
    const uint64_t *row;
    struct spool_reader *reader;
};

struct merger {
    size_t key_words, count;
    struct head heap[MAX_MERGED_RUNS];
    const uint64_t *taken[MAX_LISTED_ROWS];
    struct spool_reader readers[];
};

HOT bool row_precedes(const uint64_t *a, const uint64_t *b, size_t key_words)
{
    return key_precedes(a, COLUMN_WORDS, b, COLUMN_WORDS, key_words);
}

HOT void sift_down(struct head *heap, size_t count, size_t place, struct head head,
                   size_t key_words)
{
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && row_precedes(heap[child + 1].row, heap[child].row, key_words);
        if (!row_precedes(heap[child].row, head.row, key_words))
            break;
        heap[place] = heap[child];
    }
    heap[place] = head;
}

struct merger *merger_create(const struct sorted_run *runs, size_t count, size_t key_words)
{
    struct merger *merger = memory_resize(NULL, sizeof *merger + count * sizeof merger->readers[0]);
    if (!merger)
        return NULL;
    merger->key_words = key_words;
    merger->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct spool_reader *reader = &merger->readers[i];
        spool_read(reader, runs[i].spool, runs[i].segment,
                   SPOOL_LAST_TIME | (count > FEW_RUNS ? SPOOL_SPARINGLY : 0));
        if (spool_next_block(reader))
            merger->heap[merger->count++] = (struct head){reader->next, reader};
    }
    for (size_t place = merger->count; place-- > 0;)
        sift_down(merger->heap, merger->count, place, merger->heap[place], key_words);
    return merger;
}

/* Takes rows from a heap of two, until a block is used up. The list has room for both blocks. */
HOT const uint64_t **take_from_two(struct head *heap, const uint64_t **taken, size_t key_words)
{
    struct head a = heap[0];
    struct head b = heap[1];
    for (const uint64_t *const a_end = a.reader->end, *const b_end = b.reader->end;;) {
        if (row_precedes(b.row, a.row, key_words)) {
            *taken++ = b.row++;
            if (UNLIKELY(b.row == b_end))
                break;
        } else {
            *taken++ = a.row++;
            if (UNLIKELY(a.row == a_end))
                break;
        }
    }
    heap[b.row == b.reader->end] = a;
    heap[b.row != b.reader->end] = b;
    return taken;
}

/* Takes rows from the top of the heap, whose first two children are the only rivals, until a block
 * is used up. That one is replaced at the next call, since its rows are still needed. */
HOT const uint64_t **take(struct merger *merger, size_t key_words)
{
    struct head *heap = merger->heap;
    const uint64_t **taken = merger->taken;
    if (merger->count && heap->row == heap->reader->end) {
        const bool goes_on = spool_next_block(heap->reader);
        const struct head next =
            goes_on ? (struct head){heap->reader->next, heap->reader} : heap[--merger->count];
        sift_down(heap, merger->count, 0, next, key_words);
    }
    const size_t count = merger->count;
    if (!count)
        return taken;
    struct head top = *heap;
    size_t rival = count > 2 && row_precedes(heap[2].row, heap[1].row, key_words) ? 2 : 1;
    if (count == 1 || !row_precedes(heap[rival].row, top.reader->end - 1, key_words)) {
        const size_t rows = (size_t)(top.reader->end - top.row);
        heap->row += rows;
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++)
            taken[i] = top.row + i;
        return taken + rows;
    }
    if (count == 2)
        return take_from_two(heap, taken, key_words);
    for (const uint64_t **const full = taken + MAX_LISTED_ROWS; taken < full;) {
        *taken++ = top.row++;
        if (UNLIKELY(top.row == top.reader->end))
            break;
        if (!row_precedes(heap[rival].row, top.row, key_words))
            continue;
        const struct head beaten = top;
        top = heap[rival];
        sift_down(heap, count, rival, beaten, key_words);
        rival = count > 2 && row_precedes(heap[2].row, heap[1].row, key_words) ? 2 : 1;
    }
    *heap = top;
    return taken;
}

struct row_list merger_take(struct merger *merger)
{
    return (struct row_list){merger->taken, WITH_KEY_WORDS(merger->key_words, take, merger)};
}
