#include "analysis/blame/interval_sums.h"

#include "util/heap.h"

/* A short one is here only to count overlaps. Its time has been added already. */
struct open_interval {
    uint64_t to_ns; /* The key of the heap. */
    uint64_t profile, count, is_long;
};

void interval_sums_open(struct interval_sums *sums, struct profiles *profiles,
                        struct table *own_waits, struct sorter *intervals)
{
    sums->summed_slice = sums->next_slice = sums->slices;
    sums->profiles = profiles;
    sums->own_waits = own_waits;
    sums->intervals = intervals;
    sums->measured = ARRAY_OF(uint32_t);
    sums->prefix_sums = ARRAY_OF(uint64_t);
    sums->open = ARRAY_OF(struct open_interval);
    sums->open_late = ARRAY_OF(size_t);
}

bool interval_sums_admit(struct interval_sums *sums, uint32_t activity)
{
    if (activity < sums->prefix_sums.count)
        return true;
    while (sums->prefix_sums.count <= activity)
        if (!array_push(&sums->prefix_sums, NULL))
            return false;
    return array_push(&sums->measured, &activity);
}

static void add_own_wait(struct interval_sums *sums, const struct profile *late,
                         const struct time_slice *slice, uint64_t ns)
{
    table_add_sums(sums->own_waits,
                   &(struct own_wait){late->group.path, sums->waited_in[slice - sums->slices], ns});
}

HOT void sum_slice(struct interval_sums *sums, uint64_t *prefix_sums,
                   const struct time_slice *slice, uint64_t ns)
{
    prefix_sums[slice->activity] += ns;
    for (size_t i = 0;
         UNLIKELY(slice->kinds & KIND_BIT(ACTIVITY_WAITING)) && i < sums->open_late.count; i++) {
        const struct profile *late =
            profile_at(sums->profiles, *(size_t *)array_at(&sums->open_late, i));
        add_own_wait(sums, late, slice, ns * late->open_long);
    }
}

/* Brings the prefix sums up to a time within the batch, or its end. */
static void sum_up_to(struct interval_sums *sums, uint64_t to_ns)
{
    uint64_t *prefix_sums = sums->prefix_sums.items;
    const struct time_slice *slice = sums->summed_slice;
    uint64_t from_ns = sums->summed_ns;
    if (from_ns >= to_ns)
        return;
    slice += slice[1].from_ns == from_ns;
    for (; slice[1].from_ns < to_ns; from_ns = (++slice)->from_ns)
        sum_slice(sums, prefix_sums, slice, slice[1].from_ns - from_ns);
    sum_slice(sums, prefix_sums, slice, to_ns - from_ns);
    sums->summed_slice = slice;
    sums->summed_ns = to_ns;
}

/* Between its two ends, a long interval leaves times that have wrapped around. */
static void add_prefix_sums(const struct interval_sums *sums, struct profile *profile,
                            uint64_t factor)
{
    struct activity_time *times = profile_times(profile, sums->prefix_sums.count);
    const uint64_t *prefix_sums = sums->prefix_sums.items;
    const uint32_t *measured = sums->measured.items;
    for (size_t i = times ? sums->measured.count : 0; i--;)
        times[measured[i]].ns += factor * prefix_sums[measured[i]];
}

static void end_first(struct interval_sums *sums, uint64_t at_ns)
{
    const struct open_interval ended = *(struct open_interval *)sums->open.items;
    struct profile *profile = profile_at(sums->profiles, ended.profile);
    heap_pop(&sums->open, sizeof ended);
    profile->open -= ended.count;
    if (!ended.is_long)
        return;
    sum_up_to(sums, at_ns);
    add_prefix_sums(sums, profile, ended.count);
    sums->open_long--;
    profile->open_long -= ended.count;
    size_t *late = sums->open_late.items;
    for (size_t i = profile->open_long ? 0 : sums->open_late.count; i--;)
        if (late[i] == ended.profile)
            late[i] = late[--sums->open_late.count];
}

static void end_before(struct interval_sums *sums, uint64_t before_ns)
{
    while (heap_least(&sums->open) < before_ns)
        end_first(sums, heap_least(&sums->open));
}

/* The interval begins in this slice. */
static void keep_open(struct interval_sums *sums, const struct interval *interval,
                      const struct time_slice *slice, bool is_long)
{
    struct profile *profile = profile_at(sums->profiles, interval->profile);
    end_before(sums, interval->from_ns + 1);
    profile->open += interval->count;
    profile->max_overlap =
        MAX(profile->max_overlap, profile->open + (interval->from_ns < profile->unlisted_end_ns));
    profile->latest_end_ns = MAX(profile->latest_end_ns, interval->to_ns);
    const struct open_interval open = {interval->to_ns, interval->profile, interval->count,
                                       is_long};
    heap_push(&sums->open, &open, sizeof open);
    if (!is_long)
        return;
    if (sums->open_long++)
        sum_up_to(sums, interval->from_ns);
    sums->summed_slice = slice;
    sums->summed_ns = interval->from_ns;
    add_prefix_sums(sums, profile, 0 - interval->count);
    if (profile->kind == PROFILE_LATE && !profile->open_long)
        array_push(&sums->open_late, &(size_t){interval->profile});
    profile->open_long += interval->count;
}

HOT void add_part(struct interval_sums *sums, const struct profile *profile,
                  struct activity_time *times, const struct time_slice *slice, uint64_t ns)
{
    times[slice->activity].ns += ns;
    if (UNLIKELY(slice->kinds & KIND_BIT(ACTIVITY_WAITING)) && profile->kind == PROFILE_LATE)
        add_own_wait(sums, profile, slice, ns);
}

/* The interval begins in this slice, and the profile has room for all activities. */
HOT void add_slices(struct interval_sums *sums, const struct profile *profile,
                    struct interval interval, const struct time_slice *slice)
{
    struct activity_time *times = profile->times.items;
    for (; slice[1].from_ns < interval.to_ns; interval.from_ns = (++slice)->from_ns)
        add_part(sums, profile, times, slice,
                 (slice[1].from_ns - interval.from_ns) * interval.count);
    add_part(sums, profile, times, slice, (interval.to_ns - interval.from_ns) * interval.count);
}

/* It is long if adding up its slices would cost more than taking a difference for each activity. */
static void add_interval(struct interval_sums *sums, const uint64_t *row,
                         const struct time_slice *slice)
{
    const struct interval *interval = ROW_AS(struct interval, row);
    struct profile *profile = profile_at(sums->profiles, interval->profile);
    const size_t short_slices =
        MIN(FEW_SLICES + sums->measured.count, (size_t)(sums->next_slice - slice));
    const bool is_long = interval->to_ns >= slice[short_slices].from_ns;
    if (!is_long && profile_times(profile, sums->prefix_sums.count))
        add_slices(sums, profile, *interval, slice);
    if (!is_long && interval->from_ns >= profile->latest_end_ns && interval->count == 1)
        profile->latest_end_ns = profile->unlisted_end_ns = interval->to_ns;
    else
        keep_open(sums, interval, slice, is_long);
}

/* Adds the listed intervals that begin before `end_ns`, and returns the first that does not. Most
 * span few slices, and overlap no other of their profile. */
static const uint64_t *const *add_intervals(struct interval_sums *sums, struct row_list rows,
                                            const struct time_slice **place, uint64_t end_ns)
{
    struct profile *const profiles = profile_at(sums->profiles, 0);
    const struct time_slice *slice = *place;
    for (; rows.next < rows.end; rows.next++) {
        const struct interval interval = *ROW_AS(struct interval, *rows.next);
        struct profile *profile = &profiles[interval.profile];
        if (UNLIKELY(interval.from_ns >= end_ns))
            break;
        while (slice[1].from_ns <= interval.from_ns)
            slice++;
        if (UNLIKELY(interval.to_ns >= slice[FEW_SLICES].from_ns || interval.count != 1 ||
                     interval.from_ns < profile->latest_end_ns ||
                     profile->times.count < sums->prefix_sums.count)) {
            add_interval(sums, *rows.next, slice);
            continue;
        }
        profile->latest_end_ns = profile->unlisted_end_ns = interval.to_ns;
        add_slices(sums, profile, interval, slice);
    }
    *place = slice;
    return rows.next;
}

/* Afterwards the open intervals are those that cover the last nanosecond, and all are long. */
void interval_sums_flush(struct interval_sums *sums, uint64_t end_ns)
{
    struct row_list *rows = &sums->intervals->rows;
    const struct time_slice *slice = sums->slices;
    for (size_t i = 0; i <= FEW_SLICES; i++)
        sums->next_slice[i].from_ns = end_ns;
    while ((rows->next = add_intervals(sums, *rows, &slice, end_ns)) == rows->end &&
           sorter_next_rows(sums->intervals))
        continue;
    end_before(sums, end_ns);
    if (sums->open_long)
        sum_up_to(sums, end_ns);
    sums->summed_slice = sums->next_slice = sums->slices;
    sums->summed_ns = end_ns;
}

void interval_sums_add_sample(const struct interval_sums *sums, struct sampled_time sampled)
{
    ARRAY_EACH (const struct open_interval, open, &sums->open)
        profile_add_sample(
            profile_at(sums->profiles, open->profile),
            (struct sampled_time){sampled.activity, sampled.context, sampled.ns * open->count});
}

void interval_sums_close(struct interval_sums *sums, uint64_t end_ns)
{
    interval_sums_flush(sums, end_ns);
    while (sums->open.count)
        end_first(sums, end_ns);
    array_free(&sums->measured);
    array_free(&sums->prefix_sums);
    array_free(&sums->open);
    array_free(&sums->open_late);
}
