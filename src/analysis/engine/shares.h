/* Divides a whole number by weights, so that the parts add up to it exactly. */
#pragma once

#include <stdint.h>

/* amount * part / whole, rounded down. Zero if the whole is. */
static inline uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

struct shares {
    uint64_t amount, all_weights;
    uint64_t weights, given; /* So far. */
};

static inline uint64_t shares_take(struct shares *shares, uint64_t weight)
{
    uint64_t before = shares->given;
    shares->weights += weight;
    shares->given = share_of(shares->amount, shares->weights, shares->all_weights);
    return shares->given - before;
}
