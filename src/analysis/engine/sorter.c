#include "analysis/engine/sorter.h"

#include <stdlib.h>

#include "util/memory.h"

struct pile {
    uint64_t last_key[MAX_KEY_WORDS];
    struct spool spool;
};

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
    while (sorter->pile_count)
        spool_close(&sorter->piles[--sorter->pile_count].spool);
    array_free(&sorter->strays);
    array_free(&sorter->runs);
    spool_close(&sorter->sorted_strays);
    free(sorter->open.first);
    free(sorter->piles);
    free(sorter->merger);
    *sorter = (struct sorter){.reading = true};
}

static void end_run(struct sorter *sorter, struct spool *spool)
{
    array_push(&sorter->runs, &(struct sorted_run){spool, spool_cut(spool)});
}

/* Merges two neighbouring runs of pointers to records, with the help of as many spare ones. */
static void merge_in_place(const uint64_t **start, const uint64_t **middle, const uint64_t **end,
                           const uint64_t **spare, size_t key_words)
{
    if (!precedes(*middle, middle[-1], key_words))
        return;
    const uint64_t **left = memcpy(spare, start, (size_t)(middle - start) * sizeof *start);
    const uint64_t **const left_end = spare + (middle - start);
    while (left < left_end && middle < end)
        *start++ = precedes(*middle, *left, key_words) ? *middle++ : *left++;
    memcpy(start, left, (size_t)(left_end - left) * sizeof *left);
}

static void sort_strays(struct sorter *sorter)
{
    const size_t count = sorter->strays.count;
    const uint64_t **order = memory_resize(NULL, 2 * count * sizeof *order);
    sorter->strays.count = 0;
    if (!order)
        return;
    for (size_t i = 0; i < count; i++)
        order[i] = array_at(&sorter->strays, i);
    for (size_t run = 1; run < count; run *= 2)
        for (size_t i = 0; i + run < count; i += 2 * run)
            merge_in_place(order + i, order + i + run, order + MIN(i + 2 * run, count),
                           order + count, sorter->key_words);
    for (size_t i = 0; i < count; i++)
        spool_put_sized(&sorter->sorted_strays, order[i], sorter->strays.item_size);
    end_run(sorter, &sorter->sorted_strays);
    free(order);
}

static void put_aside(struct sorter *sorter, const uint64_t *row)
{
    struct array *strays = &sorter->strays;
    if (strays->count &&
        (strays->count + 1) * strays->item_size > worker_of(sorter)->sort_memory_bytes)
        sort_strays(sorter);
    row_add_to(strays, row, strays->item_size);
}

/* The first that the row can follow, which may be a new one. NULL if there are too many. */
HOT struct pile *pile_for(struct sorter *sorter, const uint64_t *row, size_t key_words)
{
    size_t first = 0;
    for (size_t end = sorter->pile_count; first < end;) {
        const size_t middle = (first + end - 1) / 2;
        if (key_precedes(row, COLUMN_WORDS, sorter->piles[middle].last_key, 1, key_words))
            first = middle + 1;
        else
            end = middle;
    }
    if (UNLIKELY(first == SORTER_PILES))
        return NULL;
    if (UNLIKELY(first == sorter->pile_count))
        spool_open(&sorter->piles[sorter->pile_count++].spool, worker_of(sorter),
                   sorter->strays.item_size);
    return &sorter->piles[first];
}

/* The pile may then end after some that are in front of it, and moves ahead of them. */
static void put_whole(struct sorter *sorter, struct pile *pile, struct rows rows)
{
    spool_put_rows(&pile->spool, rows);
    row_load(pile->last_key, rows.end - 1, sorter->key_words * sizeof(uint64_t));
    for (; pile > sorter->piles && precedes(pile[-1].last_key, pile->last_key, sorter->key_words);
         pile--) {
        const struct pile overtaken = pile[-1];
        pile[-1] = *pile;
        *pile = overtaken;
    }
}

HOT void deal(struct sorter *sorter, struct rows rows, size_t key_words)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++) {
        struct pile *pile = pile_for(sorter, row, key_words);
        if (LIKELY(pile)) {
            row_load(pile->last_key, row, key_words * sizeof *row);
            spool_put_row(&pile->spool, row);
        } else {
            put_aside(sorter, row);
        }
    }
}

/* Rows from several sources can rise by leaping from one sequence to another. To put them whole
 * would then lift a pile out of the reach of its own sequence. */
static void put_rows(struct sorter *sorter, struct rows rows, bool have_one_source)
{
    const size_t key_words = MIN(sorter->key_words, MAX_KEY_WORDS);
    if (rows.first == rows.end ||
        (!sorter->piles && !(sorter->piles = memory_allocate(SORTER_PILES, sizeof(struct pile)))))
        return;
    struct pile *pile = rows_rise(rows, key_words) ? pile_for(sorter, rows.first, key_words) : NULL;
    if (pile && (have_one_source || pile == sorter->piles ||
                 key_precedes(rows.end - 1, COLUMN_WORDS, pile[-1].last_key, 1, key_words)))
        put_whole(sorter, pile, rows);
    else
        WITH_KEY_WORDS(key_words, deal, sorter, rows);
}

void sorter_put_rows(void *sorter, struct rows rows)
{
    put_rows(sorter, rows, true);
}

void sorter_put_slowly(struct sorter *sorter, const void *record)
{
    put_rows(sorter, block_rows(&sorter->open), false);
    if (block_restart(&sorter->open, sorter->words))
        block_put(&sorter->open, record, sorter->strays.item_size);
}

/* Merges the first runs into one that is added at the end. */
static void merge_runs(struct sorter *sorter, size_t first, size_t count)
{
    struct merger *merger = merger_create(array_at(&sorter->runs, first), count, sorter->key_words);
    for (struct row_list rows; merger && (rows = merger_take(merger), rows.next != rows.end);)
        for (; rows.next != rows.end; rows.next++)
            spool_put_row(&sorter->sorted_strays, *rows.next);
    free(merger);
    end_run(sorter, &sorter->sorted_strays);
}

static void start_reading(struct sorter *sorter)
{
    sorter->reading = true;
    put_rows(sorter, block_rows(&sorter->open), false);
    free(sorter->open.first);
    sorter->open = (struct open_block){0};
    if (sorter->strays.count)
        sort_strays(sorter);
    array_free(&sorter->strays);
    for (size_t pile = 0; pile < sorter->pile_count; pile++)
        end_run(sorter, &sorter->piles[pile].spool);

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
