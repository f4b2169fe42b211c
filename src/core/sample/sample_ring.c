#include "core/sample/sample_ring.h"

#include "core/process/state.h"

void sample_ring_put(struct sample_ring *ring, const struct sample *sample)
{
    const uint64_t count = sample_words(sample);
    if (ring->written + count - PUBLISHED(ring->taken) > ring->size)
        return;
    ORDER_AFTER(&ring->taken);
    for (uint64_t i = 0; i < count; i++)
        ring->words[(ring->written + i) & (ring->size - 1)] = sample_word(sample, i);
    ORDER_BEFORE(&ring->written);
    PUBLISH(ring->written, ring->written + count);
}

uint64_t sample_ring_next_ticks(const struct sample_ring *ring)
{
    const uint64_t place = ring->taken + offsetof(struct sample, ticks) / sizeof(uint64_t);
    return ring->taken == PUBLISHED(ring->written) ? UINT64_MAX
                                                   : ring->words[place & (ring->size - 1)];
}

void sample_ring_take(struct sample_ring *ring, struct sample *sample)
{
    uint64_t count = 0;
    for (sample->depth = 0; count < sample_words(sample); count++)
        sample_set_word(sample, count, ring->words[(ring->taken + count) & (ring->size - 1)]);
    PUBLISH(ring->taken, ring->taken + count);
}
