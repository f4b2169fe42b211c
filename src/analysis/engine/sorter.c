#include "analysis/engine/sorter.h"

#include <stdlib.h>

#include "util/memory.h"

#define ROOMY_PILES 4 /* The others write to the file in smaller pieces. */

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
    while (sorter->pile_count) {
        spool_close(sorter->piles[--sorter->pile_count]);
        free(sorter->piles[sorter->pile_count]);
    }
    array_free(&sorter->strays);
    array_free(&sorter->runs);
    spool_close(&sorter->sorted_strays);
    free(sorter->merger);
    sorter->merger = NULL;
    sorter->latest_pile = NULL;
    sorter->rows = (struct row_list){0};
}

static void end_run(struct sorter *sorter, struct spool *spool)
{
    const bool falls = sorter->has_falling_piles && spool != &sorter->sorted_strays;
    array_push(&sorter->runs, &(struct sorted_run){spool, spool_cut(spool), falls});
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

static void add_pile(struct sorter *sorter, const void *record)
{
    struct spool *pile = memory_allocate(1, sizeof *pile);
    if (!pile)
        return;
    spool_open(pile, worker_of(sorter), sorter->strays.item_size);
    if (sorter->pile_count >= ROOMY_PILES)
        pile->max_held_bytes /= 2;
    if (!spool_put_sized(pile, record, sorter->strays.item_size)) {
        free(pile);
        return;
    }
    sorter->piles[sorter->pile_count++] = pile;
}

void sorter_put_aside(struct sorter *sorter, const void *record)
{
    struct array *strays = &sorter->strays;
    if (sorter->pile_count < SORTER_PILES) {
        add_pile(sorter, record);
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
    const size_t record_bytes = sorter->strays.item_size;
    for (struct row_list rows; merger && (rows = merger_take(merger), rows.next != rows.end);)
        for (; rows.next != rows.end; rows.next++)
            spool_put_sized(&sorter->sorted_strays,
                            row_load(sorter->record, *rows.next, record_bytes), record_bytes);
    free(merger);
    end_run(sorter, &sorter->sorted_strays);
}

static void start_reading(struct sorter *sorter)
{
    sorter->reading = true;
    if (sorter->strays.count)
        sort_strays(sorter);
    array_free(&sorter->strays);
    for (size_t pile = 0; pile < sorter->pile_count; pile++)
        end_run(sorter, sorter->piles[pile]);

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

bool sorter_next_rows(struct sorter *sorter)
{
    if (!sorter->reading)
        start_reading(sorter);
    if (sorter->merger)
        sorter->rows = merger_take(sorter->merger);
    return sorter->rows.next != sorter->rows.end;
}

const void *sorter_next(struct sorter *sorter)
{
    const uint64_t *row = sorter_next_row(sorter);
    return row ? row_load(sorter->record, row, sorter->strays.item_size) : NULL;
}
