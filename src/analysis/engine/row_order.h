/* Compares records whose first words are their key. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/common.h"

/* Negative, zero or positive, as for qsort. */
static inline int compare_words(const uint64_t *a, const uint64_t *b, size_t words)
{
    for (size_t i = 0; i < words; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

/* The words of each key lie so far apart. */
HOT bool key_precedes(const uint64_t *a, size_t a_stride, const uint64_t *b, size_t b_stride,
                      size_t key_words)
{
#pragma GCC unroll 6
    for (size_t i = 0; i + 1 < key_words; i++)
        if (a[i * a_stride] != b[i * b_stride])
            return a[i * a_stride] < b[i * b_stride];
    return a[(key_words - 1) * a_stride] < b[(key_words - 1) * b_stride];
}

HOT bool precedes(const uint64_t *a, const uint64_t *b, size_t key_words)
{
    return key_precedes(a, 1, b, 1, key_words);
}

/* Calls an inline function with the length of a key last, as a constant if it is a usual one. */
#define WITH_KEY_WORDS(words, function, ...)                                                       \
    ((words) == 1   ? function(__VA_ARGS__, 1)                                                     \
     : (words) == 2 ? function(__VA_ARGS__, 2)                                                     \
     : (words) == 3 ? function(__VA_ARGS__, 3)                                                     \
     : (words) == 6 ? function(__VA_ARGS__, 6)                                                     \
                    : function(__VA_ARGS__, words))
