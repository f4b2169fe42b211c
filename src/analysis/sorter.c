#include "analysis/sorter.h"

#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

#define MOST_MERGED_RUNS 192

/* Reads several sorted runs as one. */
struct merger {
    size_t key_words, count;
    bool advance_top;
    const uint64_t *rival; /* The least record of the other runs. */
    struct spool_reader *heap[MOST_MERGED_RUNS];
    struct spool_reader readers[];
};

static void sift_down(struct merger *merger, size_t place)
{
    struct spool_reader **heap = merger->heap;
    for (size_t child; (child = 2 * place + 1) < merger->count; place = child) {
        if (child + 1 < merger->count &&
            compare_words(heap[child + 1]->record, heap[child]->record, merger->key_words) < 0)
            child++;
        if (compare_words(heap[place]->record, heap[child]->record, merger->key_words) <= 0)
            return;
        struct spool_reader *moved = heap[place];
        heap[place] = heap[child];
        heap[child] = moved;
    }
}

static struct merger *merger_create(struct sorter *sorter, size_t first_run, size_t runs)
{
    struct merger *merger = memory_allocate(1, sizeof *merger + runs * sizeof merger->readers[0]);
    if (!merger)
        return NULL;
    merger->key_words = sorter->key_words;
    for (size_t i = 0; i < runs; i++) {
        struct spool_reader *reader = &merger->readers[i];
        spool_read(reader, &sorter->spool,
                   *(struct segment *)array_at(&sorter->runs, first_run + i));
        if (spool_next(reader))
            merger->heap[merger->count++] = reader;
    }
    for (size_t place = merger->count; place-- > 0;)
        sift_down(merger, place);
    return merger;
}

/* Runs often follow each other, so the top is only compared with the best of the rest. */
static const void *merger_next(struct merger *merger)
{
    if (LIKELY(merger->advance_top)) {
        const uint64_t *record = spool_next(merger->heap[0]);
        if (LIKELY(record && (!merger->rival ||
                              compare_words(record, merger->rival, merger->key_words) <= 0)))
            return record;
        if (!record)
            merger->heap[0] = merger->heap[--merger->count];
        sift_down(merger, 0);
    }
    merger->advance_top = merger->count;
    merger->rival = NULL;
    for (size_t child = 1; child < LESSER(merger->count, 3); child++)
        if (!merger->rival ||
            compare_words(merger->heap[child]->record, merger->rival, merger->key_words) < 0)
            merger->rival = merger->heap[child]->record;
    return merger->count ? merger->heap[0]->record : NULL;
}

static void sort_held(struct sorter *sorter)
{
    size_t count = sorter->held.count;
    const uint64_t **order = memory_resize(sorter->order, 2 * count * sizeof *order);
    if (!order) {
        sorter->held.count = 0;
        return;
    }
    sorter->order = order;
    rows_order(&(struct rows){sorter->held.items, count, sorter->spool.words, sorter->key_words},
               order);
}

static void end_run(struct sorter *sorter)
{
    struct segment run = spool_cut(&sorter->spool);
    array_push(&sorter->runs, &run);
}

static void spill_held(struct sorter *sorter)
{
    sort_held(sorter);
    for (size_t i = 0; i < sorter->held.count; i++)
        spool_put(&sorter->spool, sorter->order[i]);
    sorter->held.count = 0;
    end_run(sorter);
}

void sorter_open(struct sorter *sorter, struct worker *worker, size_t record_bytes,
                 size_t key_words)
{
    *sorter = (struct sorter){
        .key_words = key_words,
        .held = {.item_size = record_bytes},
        .runs = ARRAY_OF(struct segment),
    };
    spool_open(&sorter->spool, worker, record_bytes);
}

void sorter_close(struct sorter *sorter)
{
    array_free(&sorter->held);
    array_free(&sorter->runs);
    spool_close(&sorter->spool);
    free(sorter->order);
    free(sorter->merger);
    sorter->room = 0;
    sorter->order = NULL;
    sorter->merger = NULL;
}

void sorter_put_slowly(struct sorter *sorter, const void *record)
{
    const size_t most = sorter->spool.worker->sort_memory_bytes / sorter->held.item_size;
    if (sorter->held.count >= GREATER(most, 1))
        spill_held(sorter);
    array_push(&sorter->held, record);
    sorter->room = LESSER(most, sorter->held.capacity);
}

void sorter_deliver(void *sorter, const void *record)
{
    sorter_put(sorter, record);
}

/* Merges runs into longer ones until one merger can read all that are left. */
static void merge_runs(struct sorter *sorter)
{
    size_t first = 0;
    for (; sorter->runs.count - first > MOST_MERGED_RUNS; first += MOST_MERGED_RUNS) {
        struct merger *merger = merger_create(sorter, first, MOST_MERGED_RUNS);
        if (!merger || !worker_may_go_on(sorter->spool.worker)) {
            free(merger);
            return;
        }
        for (const void *record; (record = merger_next(merger));)
            spool_put(&sorter->spool, record);
        free(merger);
        end_run(sorter);
    }
    sorter->merger = merger_create(sorter, first, sorter->runs.count - first);
}

static void start_reading(struct sorter *sorter)
{
    sorter->reading = true;
    sorter->room = 0;
    if (!sorter->runs.count) {
        sort_held(sorter);
        return;
    }
    spill_held(sorter);
    array_free(&sorter->held);
    merge_runs(sorter);
}

const void *sorter_next(struct sorter *sorter)
{
    if (UNLIKELY(!sorter->reading))
        start_reading(sorter);
    if (sorter->merger)
        return merger_next(sorter->merger);
    return sorter->position < sorter->held.count ? sorter->order[sorter->position++] : NULL;
}
