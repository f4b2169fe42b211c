/* Which slices of time a thinned trace keeps.
 *
 * The time of day is cut into periods, and one slice of each period is kept. A hash says which, so
 * slices do not fall into step with the program, and ranks agree on them without communicating.
 * Longer periods and shorter slices keep a subset. So a trace can be thinned again and again, and
 * ranks that were thinned to different degrees all have the slices of the thinnest. */
#pragma once

#include "trace/block.h"
#include "trace/schema.h"

static inline bool is_thinned(const struct thinning_record *thinning)
{
    return thinning->period_bits != 0;
}

static inline bool thinning_is_sound(const struct thinning_record *thinning)
{
    return thinning->slice_bits < thinning->period_bits && thinning->period_bits < 60 &&
           thinning->period_bits - thinning->slice_bits < 40;
}

/* How much time each moment of a slice stands for. */
static inline uint64_t thinning_factor(const struct thinning_record *thinning)
{
    return UINT64_C(1) << (thinning->period_bits - thinning->slice_bits);
}

/* Leaves `thinning` with what both keep. It does not touch `whole_from_ticks`. */
void thinning_intersect(struct thinning_record *thinning, const struct thinning_record *other);

/* Has it keep at most this share of a run's time, in at most so many slices. */
void thinning_narrow(struct thinning_record *thinning, uint64_t run_ns, double share,
                     uint64_t slices);

/* A rank's ticks as the time of day. It runs at the monotonic clock's rate from the rank's origin,
 * so that setting the system's clock does not move it. */
struct day_clock {
    uint64_t ticks, day_ns;
    double ns_per_tick;
};

/* For the time near `anchor`, at the rate since `earlier`. */
struct day_clock day_clock_at(struct anchor origin, struct anchor earlier, struct anchor anchor);

struct kept_slice {
    uint64_t from_ticks, to_ticks;
};

/* The first slice that ends after this moment. */
struct kept_slice thinning_slice_after(const struct thinning_record *thinning,
                                       struct day_clock clock, uint64_t ticks);
