#include "trace/thinning.h"

#include "util/common.h"
#include "util/whole.h"

#define MIN_SLICE_BITS 10
#define MAX_FACTOR_BITS 30

void thinning_intersect(struct thinning_record *thinning, const struct thinning_record *other)
{
    if (!is_thinned(other))
        return;
    const uint64_t slice_bits = is_thinned(thinning) ? thinning->slice_bits : other->slice_bits;
    thinning->period_bits = MAX(thinning->period_bits, other->period_bits);
    thinning->slice_bits = MIN(slice_bits, other->slice_bits);
    thinning->long_ns = MAX(thinning->long_ns, other->long_ns);
    thinning->silence_ns = MAX(thinning->silence_ns, other->silence_ns);
    thinning->sample_ns = MAX(thinning->sample_ns, other->sample_ns);
    thinning->folds_tags |= other->folds_tags;
}

void thinning_narrow(struct thinning_record *thinning, uint64_t run_ns, double share,
                     uint64_t slices)
{
    uint64_t factor_bits = 1;
    while (factor_bits < MAX_FACTOR_BITS && share * (double)(UINT64_C(1) << factor_bits) < 1)
        factor_bits++;
    uint64_t period_bits = MAX(MIN_SLICE_BITS + factor_bits, thinning->period_bits);
    while (run_ns >> period_bits >= MAX(slices, 2))
        period_bits++;
    thinning_intersect(thinning, &(struct thinning_record){period_bits, period_bits - factor_bits});
}

struct day_clock day_clock_at(struct anchor origin, struct anchor earlier, struct anchor anchor)
{
    const bool has_rate =
        anchor.ticks > earlier.ticks && anchor.monotonic_ns > earlier.monotonic_ns;
    return (struct day_clock){
        anchor.ticks, (uint64_t)(origin.real_ns + (anchor.monotonic_ns - origin.monotonic_ns)),
        has_rate ? (double)(anchor.monotonic_ns - earlier.monotonic_ns) /
                       (double)(anchor.ticks - earlier.ticks)
                 : 1};
}

/* Where `to` lies, given that `from` lies at `base`. */
static uint64_t convert(uint64_t from, uint64_t to, uint64_t base, double rate)
{
    const uint64_t distance = whole_up_to((double)(MAX(from, to) - MIN(from, to)) * rate, MAX_NS);
    return to >= from ? base + distance : base - MIN(distance, base);
}

/* Halves the period again and again. Which half is kept depends only on the piece. */
static uint64_t slice_in(const struct thinning_record *thinning, uint64_t period)
{
    uint64_t from_ns = period << thinning->period_bits;
    for (uint64_t bit = thinning->period_bits; bit-- > thinning->slice_bits;)
        from_ns |= (hash_word(hash_word(bit, from_ns), bit) >> 32 & 1) << bit;
    return from_ns;
}

struct kept_slice thinning_slice_after(const struct thinning_record *thinning,
                                       struct day_clock clock, uint64_t ticks)
{
    const uint64_t length_ns = UINT64_C(1) << thinning->slice_bits;
    const uint64_t period =
        convert(clock.ticks, ticks, clock.day_ns, clock.ns_per_tick) >> thinning->period_bits;
    for (uint64_t next = period; next < period + 3; next++) {
        const uint64_t from_ns = slice_in(thinning, next);
        const struct kept_slice slice = {
            convert(clock.day_ns, from_ns, clock.ticks, 1 / clock.ns_per_tick),
            convert(clock.day_ns, from_ns + length_ns, clock.ticks, 1 / clock.ns_per_tick)};
        if (slice.to_ticks > ticks)
            return slice;
    }
    return (struct kept_slice){UINT64_MAX, UINT64_MAX};
}
