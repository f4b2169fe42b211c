#include "analysis/blame/activities.h"

#include "analysis/engine/shares.h"
#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "util/common.h"

#define MIN_SAMPLE_PERIODS 4

struct located_function {
    uint64_t code_address;
    struct profile_row row;
};

void activities_open(struct activities *activities, const struct location *location)
{
    *activities = (struct activities){location, TABLE_OF(struct activity, 3),
                                      TABLE_OF(struct located_function, 1)};
}

void activities_close(struct activities *activities)
{
    table_free(&activities->known);
    table_free(&activities->functions);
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
        [ACTIVITY_POLLING] = NAME_POLLING,
    };
    const struct rank *rank = activities->location->rank;
    struct activity *activity = table_get(&activities->known, (uint64_t[]){kind, subject, region});
    if (activity && !activity->row.name) {
        activity->row.name = kind == ACTIVITY_CALL && subject != UNRETURNED_CALL
                                 ? rank_call(rank, subject)->name
                                 : names[kind];
        activity->row.function = region ? rank_region_name(rank, region) : "";
    }
    return number_of(activities, activity);
}

size_t activity_at(struct activities *activities, uint64_t code_address, size_t outside)
{
    const struct location *location = activities->location;
    struct located_function *function = table_get(&activities->functions, &code_address);
    if (!function || outside >= activities->known.entries.count)
        return 0;
    if (!function->row.name) {
        function->row =
            function_row(&location->analysis->facts->symbols, location->rank, code_address);
        function->row.key = profile_row_key(&function->row);
    }
    const struct activity *parent = array_at(&activities->known.entries, outside);
    struct activity fresh = {ACTIVITY_FUNCTION, function->row.key, parent->region, outside,
                             function->row};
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

static void tell(const struct profile_visitor *visitor, enum activity_kind kind,
                 struct profile_row row, uint64_t ns)
{
    row.total_ns = ns;
    if (ns)
        visitor->visit(visitor->context, kind, row);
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
    uint64_t max_ns =
        outside_time_of(location->rank, location->facts).off_cpu_ns * source->max_overlap;
    return share_of(ns, MIN(uncovered_ns, max_ns), time.ns);
}

static void divide_outside(const struct activities *activities, const struct profile *profile,
                           const struct profile *whole, size_t outside,
                           const struct profile_visitor *visitor)
{
    const struct activity *all = activities->known.entries.items;
    uint64_t off_ns = off_cpu_ns(activities->location, profile, whole, outside);
    tell(visitor, ACTIVITY_FUNCTION,
         (struct profile_row){.name = NAME_OFF_CPU, .function = all[outside].row.function}, off_ns);

    const struct profile *source = time_in(profile, outside).sampled_ns ? profile : whole;
    struct shares shares = {time_in(profile, outside).ns - off_ns,
                            time_in(source, outside).sampled_ns};
    for (size_t i = 0; i < activities->known.entries.count; i++)
        if (all[i].kind == ACTIVITY_FUNCTION && all[i].outside == outside)
            tell(visitor, ACTIVITY_FUNCTION, all[i].row,
                 shares_take(&shares, time_in(source, i).sampled_ns));
    tell(visitor, ACTIVITY_OUTSIDE, all[outside].row, shares.amount - shares.given);
}

void profile_divide(const struct activities *activities, const struct profile *profile,
                    const struct profile *whole, const struct profile_visitor *visitor)
{
    const struct activity *all = activities->known.entries.items;
    for (size_t i = 0; i < activities->known.entries.count; i++) {
        uint64_t ns = time_in(profile, i).ns;
        if (ns && all[i].kind == ACTIVITY_OUTSIDE)
            divide_outside(activities, profile, whole, i, visitor);
        else
            tell(visitor, (enum activity_kind)all[i].kind, all[i].row, ns);
    }
}
