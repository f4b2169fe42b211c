/* Whole numbers from figures that a damaged file can make huge, negative or no number at all. A
 * plain conversion of those is undefined. */
#pragma once

#include <stdint.h>

/* Rounds to the nearest from 0 to `most`. What is no number becomes 0. */
static inline uint64_t whole_up_to(double value, uint64_t most)
{
    value += 0.5;
    if (value >= (double)most)
        return most;
    return value > 0 ? (uint64_t)value : 0;
}
