/* Copies and comparisons of small structs of 64-bit words, for tight loops. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "util/common.h"

/* As memcpy. That would load a struct in wider pieces than it was just stored in, which stalls. */
HOT void *copy_words(void *to, const void *from, size_t size_bytes)
{
    if (!__builtin_constant_p(size_bytes))
        return memcpy(to, from, size_bytes);
#pragma GCC unroll 16
    for (size_t i = 0; i < size_bytes / sizeof(uint64_t); i++)
        ((uint64_t *)to)[i] = ((const uint64_t *)from)[i];
    return to;
}

HOT bool are_same_words(const void *a, const void *b, size_t size_bytes)
{
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < size_bytes / sizeof(uint64_t); i++)
        bits |= ((const uint64_t *)a)[i] ^ ((const uint64_t *)b)[i];
    return !bits;
}
