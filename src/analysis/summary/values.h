/* What a summary is made of: lists, texts, and numbers that may be unknown. */
#pragma once

#include <math.h>

#include "util/common.h"
#include "util/pool.h"

/* What was not computed is one of these, or NULL for a text or a list's rows. */
#define NO_NUMBER ((double)NAN)
#define NO_COUNT INT64_C(-1)

enum truth {
    TRUTH_UNKNOWN,
    TRUTH_NO,
    TRUTH_YES
};

#define SECONDS(ns) ((double)(ns) / (double)NS_PER_S)

/* From 0 to MAX_NS, whatever a stored summary says. */
int64_t seconds_to_ns(double seconds);

static inline double number_if(bool known, double number)
{
    return known ? number : NO_NUMBER;
}

static inline int64_t count_if(bool known, uint64_t count)
{
    return known ? (int64_t)count : NO_COUNT;
}

static inline enum truth truth_if(bool known, bool holds)
{
    return !known ? TRUTH_UNKNOWN : holds ? TRUTH_YES : TRUTH_NO;
}

static inline bool is_known(double number)
{
    return isfinite(number);
}

static inline double or_zero(double number)
{
    return is_known(number) ? number : 0;
}

static inline const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Owns rows and texts, and releases them all at once. All zero is an empty one. What it has no
 * memory for is left out, as util/memory.h describes. */
struct arena {
    void **newest_block;
    struct pool texts;
};

void *arena_allocate(struct arena *arena, size_t size);
const char *arena_text(struct arena *arena, const char *text);
const char *arena_text_or_null(struct arena *arena, const char *text); /* NULL for "" too. */
void arena_free(struct arena *arena);

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *rows;                                                                    \
        size_t count;                                                                              \
    }

typedef LIST_OF(void) any_list;
typedef LIST_OF(int64_t) rank_list;
typedef LIST_OF(const char *) text_list;

#define LIST_EACH(row, list)                                                                       \
    for (__typeof__(*(list).rows) *(row) = (list).rows;                                            \
         (row) && (row) < (list).rows + (list).count; (row)++)

/* Makes a list known, and empty. */
#define LIST_OPEN(list) list_open((any_list *)&(list))

/* Appends a row, given as a value or as an initializer in braces. The rows may move. */
#define LIST_ADD(arena, list, ...)                                                                 \
    list_add(arena, (any_list *)&(list), (__typeof__(*(list).rows)[]){__VA_ARGS__},                \
             sizeof *(list).rows)

/* Puts the largest rows first. Equal ones keep their order. */
#define LIST_SORT(arena, list, size_of)                                                            \
    list_sort(arena, (any_list *)&(list), sizeof *(list).rows, size_of)

void list_open(any_list *list);
void list_add(struct arena *arena, any_list *list, const void *row, size_t row_size);
void list_sort(struct arena *arena, any_list *list, size_t row_size,
               double (*size_of)(const void *row));
