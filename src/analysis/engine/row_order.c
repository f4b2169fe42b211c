#include "analysis/engine/row_order.h"

#include <string.h>

#define MAX_PILES 64

/* As in patience sorting, piles are rising sequences whose last rows fall from one pile to the
 * next. Returns the first that this row can follow, or their number if there is none. */
HOT size_t first_pile_for(const uint64_t *row, const uint64_t *const *tails, size_t piles,
                          size_t key_words)
{
    size_t pile = 0;
    while (pile < piles) {
        const size_t middle = (pile + piles - 1) / 2;
        if (precedes(row, tails[middle], key_words))
            pile = middle + 1;
        else
            piles = middle;
    }
    return pile;
}

/* Deals rows, from `start` on, to the first pile whose last row is no greater, until there would be
 * too many piles. Lays the piles out one after another, the last first, and returns their number.
 */
static size_t deal(const struct record_list *rows, size_t start, const uint64_t **out,
                   uint8_t *pile_of, size_t *sizes)
{
    const size_t key_words = rows->key_words;
    const uint64_t *tails[MAX_PILES];
    size_t piles = 0;
    size_t end = start;
    for (const uint64_t *row = rows->first + start * rows->words; end < rows->count;
         end++, row += rows->words) {
        const size_t pile = first_pile_for(row, tails, piles, key_words);
        if (pile == MAX_PILES)
            break;
        piles += pile == piles;
        tails[pile] = row;
        sizes[pile]++;
        pile_of[end - start] = (uint8_t)pile;
    }

    const uint64_t **next[MAX_PILES] = {0};
    for (size_t pile = piles; pile--; out += sizes[pile])
        next[pile] = out;
    for (size_t i = start; i < end; i++)
        *next[pile_of[i - start]]++ = rows->first + i * rows->words;
    return piles;
}

/* Merges two neighbouring runs in place. */
static void merge(const uint64_t **start, const uint64_t **middle, const uint64_t **end,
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

/* Runs wait on a stack, and are merged as soon as one is no longer than twice the next. */
void records_order(const struct record_list *rows, const uint64_t **order)
{
    const uint64_t **const spare = order + rows->count;
    const uint64_t **starts[2 * sizeof(size_t) * 8];
    size_t runs = 0;
    for (const uint64_t **end = order; end < spare;) {
        size_t sizes[MAX_PILES] = {0};
        for (size_t pile = deal(rows, (size_t)(end - order), end, (uint8_t *)spare, sizes);
             pile--;) {
            starts[runs++] = end;
            end += sizes[pile];
            for (; runs > 1 && (end == spare || starts[runs - 1] - starts[runs - 2] <=
                                                    2 * (end - starts[runs - 1]));
                 runs--)
                merge(starts[runs - 2], starts[runs - 1], end, spare, rows->key_words);
        }
    }
}
