#include "analysis/engine/merger.h"

#include "analysis/engine/row_order.h"
#include "util/memory.h"

struct head {
    const uint64_t *record;
    struct spool_reader *reader;
};

struct merger {
    size_t key_words, count;
    bool top_is_taken;
    struct head heap[MAX_MERGED_RUNS];
    struct spool_reader readers[];
};

HOT void sift_down(struct merger *merger, size_t place, struct head head, size_t key_words)
{
    struct head *heap = merger->heap;
    for (size_t child; (child = 2 * place + 1) < merger->count; place = child) {
        child += child + 1 < merger->count &&
                 precedes(heap[child + 1].record, heap[child].record, key_words);
        if (!precedes(heap[child].record, head.record, key_words))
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
    *merger = (struct merger){key_words};
    for (size_t i = 0; i < count; i++) {
        struct spool_reader *reader = &merger->readers[i];
        spool_read_as(reader, runs[i].spool, runs[i].segment,
                      SPOOL_LAST_TIME | (runs[i].falls ? SPOOL_BACKWARDS : 0));
        if (spool_next(reader))
            merger->heap[merger->count++] = (struct head){reader->record, reader};
    }
    for (size_t place = merger->count; place-- > 0;)
        sift_down(merger, place, merger->heap[place], key_words);
    return merger;
}

HOT const uint64_t *take(struct merger *merger, const uint64_t **taken, size_t key_words)
{
    const struct head *heap = merger->heap;
    if (LIKELY(merger->top_is_taken)) {
        const struct head next = {spool_next(heap->reader), heap->reader};
        merger->count -= !next.record;
        sift_down(merger, 0, next.record ? next : heap[merger->count], key_words);
    }
    if (UNLIKELY(!(merger->top_is_taken = merger->count)))
        return *taken = NULL;

    struct spool_reader *reader = heap->reader;
    const uint64_t *last = reader->last;
    if (merger->count > 1) {
        const bool right = merger->count > 2 && precedes(heap[2].record, heap[1].record, key_words);
        const uint64_t *rival = heap[1 + right].record;
        if (precedes(rival, last, key_words))
            for (last = heap->record; !precedes(rival, last + reader->words, key_words);)
                last += reader->words;
    }
    *taken = reader->record = last;
    return heap->record;
}

const uint64_t *merger_take(struct merger *merger, const uint64_t **last)
{
    const size_t key_words = merger->key_words;
    if (key_words == 1)
        return take(merger, last, 1);
    if (key_words == 2)
        return take(merger, last, 2);
    return key_words == 3 ? take(merger, last, 3) : take(merger, last, key_words);
}
