#include "analysis/blame/activities.h"

#include "analysis/engine/shares.h"
#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "util/common.h"

#define MIN_SAMPLE_PERIODS 4

void activities_open(struct activities *activities, struct location *location)
{
    struct run_facts *facts = location->analysis->facts;
    *activities = (struct activities){location, TABLE_OF(struct activity, 3)};
    sampled_contexts_open(&activities->contexts, location->rank, &facts->symbols, &facts->contexts);
    location->contexts = &activities->contexts;
}

void activities_close(struct activities *activities)
{
    table_free(&activities->known);
    sampled_contexts_close(&activities->contexts);
}

static size_t number_of(const struct activities *activities, const struct activity *activity)
{
    return activity ? (size_t)(activity - (struct activity *)activities->known.entries.items) : 0;
}

size_t activity_of(struct activities *activities, enum activity_kind kind, uint64_t subject,
                   uint64_t region)
{
    static const char *const names[] = {
        [ACTIVITY_OUTSIDE] = NAME_UNSAMPLED,  [ACTIVITY_CALL] = NAME_UNRETURNED,
        [ACTIVITY_WAITING] = NAME_WAITING,    [ACTIVITY_OVERHEAD] = NAME_PROFILER,
        [ACTIVITY_STARTING] = NAME_UNSTARTED, [ACTIVITY_UNTRACED] = NAME_UNTRACED,
        [ACTIVITY_POLLING] = NAME_POLLING,    [ACTIVITY_SYNC] = NAME_OPENMP,
        [ACTIVITY_SKIPPED] = NAME_UNTRACED,
    };
    const struct rank *rank = activities->location->rank;
    struct activity *activity = table_get(&activities->known, (uint64_t[]){kind, subject, region});
    if (activity && !activity->row.name) {
        activity->row.name = kind == ACTIVITY_CALL && subject != UNRETURNED_CALL
                                 ? rank_call(rank, subject)->name
                                 : names[kind];
        if (kind == ACTIVITY_WAITING && subject == ASLEEP)
            activity->row.name = NAME_ASLEEP;
        activity->row.function = region ? rank_region_name(rank, region) : "";
    }
    return number_of(activities, activity);
}

size_t activity_in(struct activities *activities, const struct context *context, size_t outside)
{
    if (outside >= activities->known.entries.count)
        return 0;
    const struct profile_row row = context_row(context);
    const struct activity *parent = array_at(&activities->known.entries, outside);
    struct activity fresh = {ACTIVITY_FUNCTION, profile_row_key(&row) + parent->kind,
                             parent->region, outside, row};
    fresh.row.function = parent->row.function;
    struct activity *activity = table_get(&activities->known, &fresh);
    if (activity)
        *activity = fresh;
    return number_of(activities, activity);
}

static struct activity_time time_in(const struct profile *profile, size_t activity)
{
    return activity < profile->times.count
               ? *(const struct activity_time *)array_at(&profile->times, activity)
               : (struct activity_time){0};
}

/* The struct sampled_time of an activity's contexts. */
static struct array contexts_in(const struct profile *profile, size_t activity)
{
    struct array range = profile->contexts.entries;
    const size_t first = activity ? array_count_up_to(&range, activity - 1) : 0;
    range.count = array_count_up_to(&range, activity) - first;
    range.items = range.count ? array_at(&range, first) : NULL;
    return range;
}

static uint64_t sum_of(const struct array *contexts)
{
    uint64_t ns = 0;
    ARRAY_EACH (const struct sampled_time, sampled, contexts)
        ns += sampled->ns;
    return ns;
}

/* The contexts share so much of a row's time. */
struct placed_time {
    struct array contexts;
    uint64_t ns;
};

static void tell(const struct activities *activities, const struct profile_visitor *visitor,
                 enum activity_kind kind, struct profile_row row, uint64_t ns,
                 struct placed_time placed)
{
    row.total_ns = ns;
    if (ns)
        visitor->visit(visitor->context, kind, row);
    if (!ns || !visitor->visit_part || kind == ACTIVITY_WAITING)
        return;
    struct shares shares = {placed.ns, sum_of(&placed.contexts)};
    ARRAY_EACH (const struct sampled_time, sampled, &placed.contexts)
        visitor->visit_part(visitor->context, sampled->context, shares_take(&shares, sampled->ns));
    if (ns > shares.given)
        visitor->visit_part(visitor->context,
                            contexts_stand_in(activities->contexts.kept, row.name),
                            ns - shares.given);
}

/* Time without a core has no stack. The profile's own samples may be too few to tell its part. */
static struct placed_time place_off_cpu(const struct location *location,
                                        const struct profile *profile, const struct profile *whole,
                                        size_t outside, uint64_t off_ns)
{
    const struct array own = contexts_in(profile, outside);
    const uint64_t all_ns = outside_time_of(location->rank, location->facts).off_cpu_ns;
    const uint64_t usual_ns = share_of(off_ns, MIN(location->facts->blocked_ns, all_ns), all_ns);
    return (struct placed_time){own.count ? own : contexts_in(whole, outside),
                                MIN(MAX(sum_of(&own), usual_ns), off_ns)};
}

/* Samples leave time uncovered by chance too, so it is held to what the thread's clock allows. */
static uint64_t off_cpu_ns(const struct location *location, const struct profile *profile,
                           const struct profile *whole, size_t outside)
{
    uint64_t ns = time_in(profile, outside).ns;
    uint64_t min_ns = MIN_SAMPLE_PERIODS * location->rank->process.sample_period_ns;
    const struct profile *source = ns >= min_ns * profile->max_overlap ? profile : whole;
    struct activity_time time = time_in(source, outside);
    uint64_t uncovered_ns = time.ns - MIN(time.sampled_ns, time.ns);
    const struct outside_time clocked = outside_time_of(location->rank, location->facts);
    /* In a thinned trace, a moment also counts repeatedly for those that were left out. */
    const uint64_t factor =
        location->slices ? thinning_factor(&location->analysis->worker->thinning) : 1;
    uint64_t max_ns = (clocked.off_cpu_ns + clocked.idle_ns) * MAX(source->max_overlap / factor, 1);
    return share_of(ns, MIN(uncovered_ns, max_ns), time.ns);
}

/* Gives each function that was sampled within an activity its share, as a part of this region. */
static void tell_functions(const struct activities *activities, const struct profile *source,
                           size_t outside, const char *region, struct shares *shares,
                           const struct profile_visitor *visitor)
{
    const struct activity *all = activities->known.entries.items;
    for (size_t i = 0; i < activities->known.entries.count; i++) {
        const uint64_t sampled_ns = time_in(source, i).sampled_ns;
        if (all[i].kind != ACTIVITY_FUNCTION || all[i].outside != outside || !sampled_ns)
            continue;
        const uint64_t ns = shares_take(shares, sampled_ns);
        struct profile_row row = all[i].row;
        row.region = region;
        tell(activities, visitor, ACTIVITY_FUNCTION, row, ns,
             (struct placed_time){contexts_in(source, i), ns});
    }
}

/* The activity whose samples stand in for those that a short time between calls lacks. What a
 * thinned trace has kept favours long work, so there it is what was left out. */
static size_t model_for(const struct activities *activities, const struct profile *whole,
                        size_t outside)
{
    const struct activity *all = activities->known.entries.items;
    const size_t skipped =
        number_of(activities, table_find(&activities->known, (uint64_t[]){ACTIVITY_SKIPPED, 0, 0}));
    return all[skipped].kind == ACTIVITY_SKIPPED && !all[outside].region &&
                   time_in(whole, skipped).sampled_ns
               ? skipped
               : outside;
}

static void divide_outside(const struct activities *activities, const struct profile *profile,
                           const struct profile *whole, size_t outside,
                           const struct profile_visitor *visitor)
{
    const struct activity *all = activities->known.entries.items;
    uint64_t off_ns = off_cpu_ns(activities->location, profile, whole, outside);
    tell(activities, visitor, ACTIVITY_FUNCTION,
         (struct profile_row){.name = NAME_OFF_CPU, .function = all[outside].row.function}, off_ns,
         place_off_cpu(activities->location, profile, whole, outside, off_ns));

    const struct profile *source = time_in(profile, outside).sampled_ns ? profile : whole;
    const size_t model = source == profile ? outside : model_for(activities, whole, outside);
    struct shares shares = {time_in(profile, outside).ns - off_ns,
                            time_in(source, model).sampled_ns};
    tell_functions(activities, source, model, all[outside].row.region, &shares, visitor);
    tell(activities, visitor, ACTIVITY_OUTSIDE, all[outside].row, shares.amount - shares.given,
         (struct placed_time){0});
}

/* Only samples say what was done there. They may stand for more time than it has. */
static void divide_skipped(const struct activities *activities, const struct profile *profile,
                           size_t skipped, const struct profile_visitor *visitor)
{
    const struct activity *all = activities->known.entries.items;
    const struct activity_time time = time_in(profile, skipped);
    const struct array blocked = contexts_in(profile, skipped);
    const uint64_t sampled_ns = time.sampled_ns + sum_of(&blocked);
    struct shares shares = {MIN(sampled_ns, time.ns), sampled_ns};
    const uint64_t blocked_ns = shares_take(&shares, sum_of(&blocked));
    tell(activities, visitor, ACTIVITY_FUNCTION,
         (struct profile_row){.name = NAME_OFF_CPU, .function = all[skipped].row.function},
         blocked_ns, (struct placed_time){blocked, blocked_ns});
    tell_functions(activities, profile, skipped, all[skipped].row.region, &shares, visitor);
    tell(activities, visitor, ACTIVITY_SKIPPED, all[skipped].row, time.ns - shares.given,
         (struct placed_time){0});
}

void profile_divide(const struct activities *activities, const struct profile *profile,
                    const struct profile *whole, const struct profile_visitor *visitor)
{
    const struct activity *all = activities->known.entries.items;
    for (size_t i = 0; i < activities->known.entries.count; i++) {
        uint64_t ns = time_in(profile, i).ns;
        if (ns && all[i].kind == ACTIVITY_OUTSIDE)
            divide_outside(activities, profile, whole, i, visitor);
        else if (ns && all[i].kind == ACTIVITY_SKIPPED)
            divide_skipped(activities, profile, i, visitor);
        else if (ns)
            tell(activities, visitor, (enum activity_kind)all[i].kind, all[i].row, ns,
                 (struct placed_time){0});
    }
}
