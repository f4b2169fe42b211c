#include "analysis/engine/sorter.h"

#include <stdlib.h>

#include "util/memory.h"

#define ROOMY_LANES 4 /* The others write to the file in smaller pieces. */

static struct worker *worker_of(const struct sorter *sorter)
{
    return sorter->sorted_strays.worker;
}

void sorter_open(struct sorter *sorter, struct worker *worker, size_t record_bytes,
                 size_t key_words)
{
    *sorter = (struct sorter){
        .words = record_bytes / sizeof(uint64_t),
        .key_words = key_words,
        .strays = {.item_size = record_bytes},
        .runs = ARRAY_OF(struct sorted_run),
    };
    spool_open(&sorter->sorted_strays, worker, record_bytes);
}

void sorter_close(struct sorter *sorter)
{
    while (sorter->lane_count) {
        spool_close(sorter->lanes[--sorter->lane_count]);
        free(sorter->lanes[sorter->lane_count]);
    }
    array_free(&sorter->strays);
    array_free(&sorter->runs);
    spool_close(&sorter->sorted_strays);
    free(sorter->merger);
    sorter->merger = NULL;
    sorter->record = sorter->last = NULL;
}

static void end_run(struct sorter *sorter, struct spool *spool)
{
    array_push(&sorter->runs, &(struct sorted_run){spool, spool_cut(spool)});
}

static void sort_strays(struct sorter *sorter)
{
    struct array *strays = &sorter->strays;
    const uint64_t **order = memory_resize(NULL, 2 * strays->count * sizeof *order);
    if (order) {
        rows_order(&(struct rows){strays->items, strays->count, sorter->words, sorter->key_words},
                   order);
        for (size_t i = 0; i < strays->count; i++)
            spool_put_sized(&sorter->sorted_strays, order[i], strays->item_size);
        end_run(sorter, &sorter->sorted_strays);
    }
    free(order);
    strays->count = 0;
}

static void add_lane(struct sorter *sorter, const void *record)
{
    struct spool *lane = memory_allocate(1, sizeof *lane);
    if (!lane)
        return;
    spool_open(lane, worker_of(sorter), sorter->strays.item_size);
    lane->shared_file = &sorter->sorted_strays.own_file;
    if (sorter->lane_count >= ROOMY_LANES)
        lane->max_held_bytes /= 4;
    const void *tail = spool_put_sized(lane, record, sorter->strays.item_size);
    if (!tail) {
        free(lane);
        return;
    }
    sorter->tails[sorter->lane_count] = tail;
    sorter->lanes[sorter->lane_count++] = lane;
}

void sorter_put_aside(struct sorter *sorter, const void *record)
{
    struct array *strays = &sorter->strays;
    if (sorter->lane_count < SORTER_LANES) {
        add_lane(sorter, record);
        return;
    }
    if (strays->count &&
        (strays->count + 1) * strays->item_size > worker_of(sorter)->sort_memory_bytes)
        sort_strays(sorter);
    array_push(strays, record);
}

void sorter_put(void *sorter, const void *record)
{
    struct sorter *self = sorter;
    sorter_put_sized(self, record, self->strays.item_size, self->key_words);
}

/* Merges the first runs into one that is added at the end. */
static void merge_runs(struct sorter *sorter, size_t first, size_t count)
{
    struct merger *merger = merger_create(array_at(&sorter->runs, first), count, sorter->key_words);
    const uint64_t *last = NULL;
    for (const uint64_t *record; merger && (record = merger_take(merger, &last));)
        for (; record <= last; record += sorter->words)
            spool_put_sized(&sorter->sorted_strays, record, sorter->strays.item_size);
    free(merger);
    end_run(sorter, &sorter->sorted_strays);
}

static void start_reading(struct sorter *sorter)
{
    sorter->reading = true;
    if (sorter->strays.count)
        sort_strays(sorter);
    array_free(&sorter->strays);
    for (size_t lane = 0; lane < sorter->lane_count; lane++)
        end_run(sorter, sorter->lanes[lane]);

    size_t first = 0;
    while (sorter->runs.count - first > MAX_MERGED_RUNS) {
        const size_t too_many = sorter->runs.count - first - MAX_MERGED_RUNS;
        const size_t count = MIN(too_many + 1, MAX_MERGED_RUNS);
        if (!worker_may_go_on(worker_of(sorter)))
            return;
        merge_runs(sorter, first, count);
        first += count;
    }
    if (sorter->runs.count > first)
        sorter->merger = merger_create(array_at(&sorter->runs, first), sorter->runs.count - first,
                                       sorter->key_words);
}

const void *sorter_first(struct sorter *sorter)
{
    if (!sorter->reading)
        start_reading(sorter);
    return sorter->record = sorter->merger ? merger_take(sorter->merger, &sorter->last) : NULL;
}
