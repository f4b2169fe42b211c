#include "analysis/blame/sweeper.h"

#include "analysis/engine/shares.h"

#define USEFUL_KINDS (KIND_BIT(ACTIVITY_OUTSIDE) | KIND_BIT(ACTIVITY_OVERHEAD))

uint64_t utilization_bin_ns(uint64_t wall_ns, const struct thinning_record *thinning)
{
    const uint64_t period_ns = is_thinned(thinning) ? UINT64_C(1) << thinning->period_bits : 0;
    uint64_t bin_ns = NS_PER_MS;
    while (bin_ns * MAX_BINS < wall_ns || bin_ns < 2 * period_ns)
        bin_ns *= 2;
    return bin_ns;
}

static uint64_t bin_ns_of(const struct sweeper *sweeper)
{
    const struct analysis *analysis = sweeper->location->analysis;
    return utilization_bin_ns(analysis->wall_ns, &analysis->worker->thinning);
}

uint32_t sweeper_activity(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject)
{
    const uint32_t number = (uint32_t)activity_of(&sweeper->sweep->activities, kind, subject,
                                                  kind < ACTIVITY_STARTING ? sweeper->region : 0);
    while (sweeper->totals.count <= number)
        if (!array_push(&sweeper->totals, NULL))
            return 0;
    return interval_sums_admit(&sweeper->sums, number) ? number : 0;
}

HOT uint32_t waiting_now(struct sweeper *sweeper)
{
    if (UNLIKELY(!sweeper->waiting))
        sweeper->waiting = sweeper_activity(sweeper, ACTIVITY_WAITING, 0);
    return sweeper->waiting;
}

/* Adds a multiple of the time so far. Between its two ends, a bin or phase has wrapped around. */
static void add_totals(const struct sweeper *sweeper, size_t profile, uint64_t factor)
{
    const struct activity_total *totals = sweeper->totals.items;
    struct activity_time *times =
        profile_times(profile_at(&sweeper->sweep->profiles, profile), sweeper->totals.count);
    if (!times)
        return;
    ARRAY_EACH (const uint32_t, activity, &sweeper->sums.measured) {
        const struct activity_total *total = &totals[*activity];
        times[*activity].ns += factor * (profile == PROFILE_PATH ? total->path_ns : total->ns);
    }
}

void sweeper_change_period(const struct sweeper *sweeper, size_t *present, size_t next)
{
    if (*present)
        add_totals(sweeper, *present, sweeper->weight);
    if (next)
        add_totals(sweeper, next, 0 - sweeper->weight);
    *present = next;
}

static void change_bin(struct sweeper *sweeper)
{
    const uint64_t bin_ns = bin_ns_of(sweeper);
    sweeper_change_period(sweeper, &sweeper->bin,
                          profiles_get(&sweeper->sweep->profiles, PROFILE_BIN,
                                       (struct wait_group){.path = sweeper->now_ns / bin_ns}));
    sweeper->bin_change_ns += bin_ns;
}

static void change_gap(struct sweeper *sweeper)
{
    const struct location *location = sweeper->location;
    const struct rank *rank = location->rank;
    struct gap *gap = &sweeper->gap;
    uint64_t to_ns = 0;
    while ((to_ns = gap->to_ticks < rank->end_ticks ? location_ns(location, gap->to_ticks)
                                                    : UINT64_MAX) <= sweeper->now_ns)
        *gap = gap_ending_after(&rank->pauses, gap->to_ticks);
    const uint64_t from_ns =
        gap->from_ticks < rank->end_ticks
            ? location_ns(location, MAX(gap->from_ticks, rank->process.start_ticks))
            : UINT64_MAX;
    sweeper->is_untraced = sweeper->now_ns >= from_ns;
    sweeper->gap_change_ns = sweeper->is_untraced ? to_ns : from_ns;
}

/* Returns the kinds of the unsettled slices that lie on the critical path. */
static uint32_t add_to_path(struct sweeper *sweeper)
{
    struct activity_total *const totals = sweeper->totals.items;
    const struct time_slice *slice = sweeper->unsettled;
    const uint64_t now_ns = sweeper->now_ns;
    uint32_t kinds = 0;
    for (uint64_t from_ns; (from_ns = sweeper->leg_from_ns) < now_ns;) {
        const uint64_t to_ns = sweeper->on_path_until_ns = MIN(sweeper->leg_to_ns, now_ns);
        while (slice[1].from_ns <= from_ns)
            slice++;
        for (; slice[1].from_ns < to_ns; from_ns = (++slice)->from_ns) {
            totals[slice->activity].path_ns += slice[1].from_ns - from_ns;
            kinds |= slice->kinds;
        }
        totals[slice->activity].path_ns += to_ns - from_ns;
        kinds |= slice->kinds;
        if (LIKELY(to_ns == sweeper->leg_to_ns))
            take_leg(sweeper, sorter_next_row(&sweeper->input->legs));
        else
            sweeper->leg_from_ns = to_ns;
    }
    return kinds;
}

static bool inherits_region(const struct sweeper *sweeper)
{
    return sweeper->location->facts->is_team_worker && sweeper->fork.region;
}

static uint64_t own_top_region(const struct sweeper *sweeper)
{
    return sweeper->regions.stack.count ? *(const uint64_t *)sweeper->regions.stack.items : 0;
}

static void add_to_top_region(const struct sweeper *sweeper)
{
    struct top_region sum = {own_top_region(sweeper)};
    for (const struct time_slice *slice = sweeper->unsettled; slice < sweeper->sums.next_slice;
         slice++) {
        const uint64_t ns = (slice[1].from_ns - slice->from_ns) * sweeper->weight;
        sum.ns += slice->kinds < KIND_BIT(ACTIVITY_STARTING) ? ns : 0;
        sum.useful_ns += slice->kinds & (USEFUL_KINDS | KIND_BIT(ACTIVITY_SYNC)) ? ns : 0;
        sum.busy_ns += slice->kinds & USEFUL_KINDS ? ns : 0;
    }
    if (inherits_region(sweeper))
        sum = (struct top_region){sweeper->fork.top_region, .busy_ns = sum.busy_ns};
    if (sum.ns || sum.busy_ns)
        table_add_sums(&sweeper->sweep->top_regions, &sum);
}

void sweeper_settle(struct sweeper *sweeper)
{
    sweeper->sums.next_slice->from_ns = sweeper->now_ns;
    const bool works_on_path = add_to_path(sweeper) & (USEFUL_KINDS | KIND_BIT(ACTIVITY_CALL) |
                                                       KIND_BIT(ACTIVITY_POLLING));
    if (sweeper->regions.stack.count && works_on_path && regions_first_visit(&sweeper->regions))
        table_add_sums(&sweeper->sweep->path_regions,
                       &(struct path_region){sweeper->region, sweeper->weight});
    if (sweeper->region)
        add_to_top_region(sweeper);
    sweeper->unsettled = sweeper->sums.next_slice;
}

static void set_weight(struct sweeper *sweeper, uint64_t weight)
{
    const size_t scaled[] = {PROFILE_PATH, sweeper->bin, sweeper->phase, sweeper->scaled};
    sweeper_settle(sweeper);
    for (size_t i = 0; i < COUNT_OF(scaled); i++)
        if (scaled[i])
            add_totals(sweeper, scaled[i], sweeper->weight - weight);
    sweeper->weight = weight;
}

static void change_weight(struct sweeper *sweeper)
{
    const struct location *location = sweeper->location;
    const uint64_t whole_from_ns = location->analysis->whole_from_ns;
    if (sweeper->now_ns >= whole_from_ns) {
        set_weight(sweeper, 1);
        sweeper->weight_change_ns = UINT64_MAX;
        return;
    }
    set_weight(sweeper, chosen_time_holds(location->slices, (int64_t)sweeper->now_ns)
                            ? thinning_factor(&location->analysis->worker->thinning)
                            : 0);
    sweeper->weight_change_ns =
        MIN(chosen_change_after(location->slices, sweeper->now_ns), whole_from_ns);
}

/* The slices hold few samples. But those in a skip are of use only if no region may lie there. */
static bool scales_samples(const struct sweeper *sweeper)
{
    return sweeper->location->rank->regions.entries.count != 0;
}

/* A bin has a few slices more or fewer by chance, and its length is known. */
static void fit_bin(const struct sweeper *sweeper, struct profile *bin)
{
    const uint64_t wall_ns = sweeper->location->analysis->wall_ns;
    const uint64_t bin_ns = bin_ns_of(sweeper);
    const uint64_t length_ns = MIN(bin_ns, wall_ns - MIN(bin->group.path * bin_ns, wall_ns));
    uint64_t sum_ns = 0;
    ARRAY_EACH (const struct activity_time, time, &bin->times)
        sum_ns += time->ns;
    ARRAY_EACH (struct activity_time, time, &bin->times)
        *time = (struct activity_time){share_of(time->ns, length_ns, sum_ns),
                                       scales_samples(sweeper)
                                           ? share_of(time->sampled_ns, length_ns, sum_ns)
                                           : time->sampled_ns};
}

void sweeper_finish(struct sweeper *sweeper)
{
    set_weight(sweeper, 0);
    add_totals(sweeper, PROFILE_WHOLE, 1);
    if (!sweeper->scaled)
        return;
    TABLE_EACH (struct profile, profile, &sweeper->sweep->profiles.all) {
        if (profile->kind == PROFILE_BIN)
            fit_bin(sweeper, profile);
        if (profile->kind == PROFILE_PATH || profile->kind >= PROFILE_BIN)
            profile->max_overlap = thinning_factor(&sweeper->location->analysis->worker->thinning);
    }
}

static void flush(struct sweeper *sweeper)
{
    sweeper_settle(sweeper);
    interval_sums_flush(&sweeper->sums, sweeper->now_ns);
    sweeper->unsettled = sweeper->sums.slices;
}

static void add_slice(struct sweeper *sweeper, uint32_t kinds, uint32_t activity, uint64_t to_ns)
{
    struct interval_sums *sums = &sweeper->sums;
    sums->next_slice =
        put_slice(sums->next_slice, sweeper->totals.items, kinds, activity, sweeper->now_ns, to_ns);
    sweeper->now_ns = to_ns;
    if (interval_sums_room(sums) < SLICES_PER_CALL)
        flush(sweeper);
}

static void add_to_whole(struct sweeper *sweeper, struct sampled_time sampled)
{
    profile_add_sample(profile_at(&sweeper->sweep->profiles, PROFILE_WHOLE), sampled);
    interval_sums_add_sample(&sweeper->sums, sampled);
}

static void add_to_scaled(struct sweeper *sweeper, struct sampled_time sampled)
{
    const size_t scaled[] = {sweeper->on_path_until_ns == sweeper->now_ns ? PROFILE_PATH : 0,
                             sweeper->bin, sweeper->phase, sweeper->scaled};
    for (size_t i = 0; i < COUNT_OF(scaled); i++)
        if (scaled[i])
            profile_add_sample(profile_at(&sweeper->sweep->profiles, scaled[i]), sampled);
}

static void add_sample(struct sweeper *sweeper, const struct context *context, size_t activity,
                       uint64_t ns, __typeof__(add_to_whole) *add)
{
    if (context->class != ACTIVITY_IS_OFF_CPU) {
        add(sweeper, (struct sampled_time){activity, .ns = ns});
        activity = activity_in(&sweeper->sweep->activities, context, activity);
        add(sweeper, (struct sampled_time){activity, .ns = ns});
    }
    add(sweeper, (struct sampled_time){activity, context->key, ns});
}

static void take_sample(struct sweeper *sweeper, size_t activity, struct location_sample sample)
{
    const struct context *context =
        sampled_contexts_keep(&sweeper->sweep->activities.contexts, sample.context);
    const uint64_t weight = scales_samples(sweeper) ? sweeper->weight : 1;
    if (context)
        add_sample(sweeper, context, activity, sample.cpu_ns, add_to_whole);
    if (context && weight)
        add_sample(sweeper, context, sweeper->outside, weight * sample.cpu_ns, add_to_scaled);
}

/* The samples that are due count as taken in the next nanosecond, if that lies between calls or in
 * a skip. */
static void take_samples(struct sweeper *sweeper, enum activity_kind kind)
{
    const uint64_t before_ns = sweeper->now_ns + 1;
    for (struct location_sample sample;
         location_take_sample(sweeper->location, before_ns, &sample);) {
        if ((kind != ACTIVITY_OUTSIDE && kind != ACTIVITY_SKIPPED) ||
            sweeper->wait_from_ns < before_ns || sweeper->is_untraced)
            continue;
        const uint32_t activity =
            kind == ACTIVITY_OUTSIDE ? sweeper->outside : sweeper_activity(sweeper, kind, 0);
        if (sweeper->now_ns < before_ns)
            add_slice(sweeper, KIND_BIT(kind), activity, before_ns);
        flush(sweeper);
        take_sample(sweeper, activity, sample);
    }
}

static void change_rare(struct sweeper *sweeper, enum activity_kind kind)
{
    if (sweeper->bin_change_ns <= sweeper->now_ns)
        change_bin(sweeper);
    if (sweeper->gap_change_ns <= sweeper->now_ns)
        change_gap(sweeper);
    if (sweeper->weight_change_ns <= sweeper->now_ns)
        change_weight(sweeper);
    sweeper->rare_change_ns =
        MIN(MIN(sweeper->bin_change_ns, sweeper->gap_change_ns), sweeper->weight_change_ns);
    if (sweeper->in_working_fold)
        return;
    take_samples(sweeper, kind);
    sweeper->rare_change_ns = MIN(sweeper->rare_change_ns, sweeper->location->no_sample_before_ns);
}

/* Adds the present wait, or its part up to that time. */
static void add_wait(struct sweeper *sweeper, uint64_t end_ns)
{
    const uint64_t *wait = sweeper->input->next_wait;
    const uint64_t to_ns = WAIT(wait, to_ns);
    const uint64_t kind = WAIT(wait, kind);
    note_wait(sweeper, sweeper->sums.next_slice);
    add_slice(sweeper,
              KIND_BIT(ACTIVITY_WAITING) |
                  (wait_is_among_threads(kind) ? KIND_BIT(ACTIVITY_SYNC) : 0),
              kind == WAIT_THREAD_SLEEP ? sweeper_activity(sweeper, ACTIVITY_WAITING, ASLEEP)
                                        : waiting_now(sweeper),
              MIN(to_ns, end_ns));
    if (to_ns <= end_ns)
        take_wait(sweeper, spool_next_row(sweeper->input->waits));
}

void sweeper_advance(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                     uint64_t until_ns)
{
    while (sweeper->now_ns < until_ns) {
        const uint64_t end_ns = MIN(until_ns, sweeper->rare_change_ns);
        if (end_ns <= sweeper->now_ns) {
            change_rare(sweeper, kind);
        } else if (sweeper->wait_from_ns <= sweeper->now_ns) {
            add_wait(sweeper, end_ns);
        } else {
            add_slice(sweeper, KIND_BIT(sweeper->is_untraced ? ACTIVITY_UNTRACED : kind),
                      sweeper->is_untraced ? sweeper_activity(sweeper, ACTIVITY_UNTRACED, 0)
                                           : activity,
                      MIN(end_ns, sweeper->wait_from_ns));
        }
    }
}

void sweeper_pass(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                  uint64_t until_ns)
{
    sweeper_advance(sweeper, kind, sweeper_activity(sweeper, kind, subject), until_ns);
}

void sweeper_change_region(struct sweeper *sweeper)
{
    const uint64_t own = regions_innermost(&sweeper->regions);
    sweeper->region = !own && inherits_region(sweeper) ? sweeper->fork.region : own;
    sweeper->outside = sweeper_activity(sweeper, ACTIVITY_OUTSIDE, 0);
    sweeper->waiting = 0;
}

void sweeper_put_fork(struct sweeper *sweeper)
{
    const struct fork fork = {sweeper->now_ns, sweeper->region, own_top_region(sweeper)};
    if (fork.region == sweeper->fork.region && fork.top_region == sweeper->fork.top_region)
        return;
    sweeper->fork = fork;
    spool_put(&sweeper->input->forks, &fork);
}

void sweeper_take_forks(struct sweeper *sweeper, uint64_t until_ns)
{
    for (; sweeper->next_fork && sweeper->next_fork->ns <= until_ns;
         sweeper->next_fork = spool_next(sweeper->input->forks.reader)) {
        sweeper_settle(sweeper);
        sweeper->fork = *sweeper->next_fork;
        sweeper_change_region(sweeper);
    }
}
