#include "analysis/waits/estimates.h"

#include <math.h>

#include "analysis/engine/shares.h"
#include "analysis/profile/rank_summary.h"
#include "util/whole.h"

#define MAX_DARK_PART 8 /* A wait that leaves less than this part of its call explains it. */

/* How an interval of the trace counts. */
struct parts {
    uint64_t certain_ns, sliced_ns;
};

struct site_sums {
    uint64_t call, site;
    uint64_t certain_ns, dark_certain_ns, dark_sliced_ns;

    /* In the slices, and without the calls in the dark. Other waits are not in proportion to the
     * site's time, as when they begin with another site's polls. */
    uint64_t call_ns[SLICE_GROUPS], wait_ns[SLICE_GROUPS], other_wait_ns[SLICE_GROUPS];
    double scale;
};

struct held_wait {
    struct wait_span wait; /* Its path is the place of its sum. */
    struct parts parts;
    uint64_t is_in_call, outside_ns;
};

/* Student's t for 95% of the errors, from MIN_GROUPS_FOR_RATIO on. */
static double deviations_for(size_t groups)
{
    static const double deviations[] = {3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26,
                                        2.23, 2.20, 2.18, 2.16, 2.14, 2.13};
    return deviations[groups - MIN_GROUPS_FOR_RATIO];
}

double widening_for_groups(size_t groups)
{
    return deviations_for(groups) / deviations_for(SLICE_GROUPS) *
           sqrt((double)(groups * (SLICE_GROUPS - 1)) / (double)((groups - 1) * SLICE_GROUPS));
}

/* Each group of slices gives an estimate of its own. */
double error_of_groups(const double *parts, const struct thinning_record *thinning)
{
    double sum = 0;
    double squares = 0;
    for (size_t group = 0; group < SLICE_GROUPS; group++) {
        sum += parts[group];
        squares += parts[group] * parts[group];
    }
    const double variance = MAX(SLICE_GROUPS * squares - sum * sum, 0) / (SLICE_GROUPS - 1);
    const double unseen = 1 - 1 / (double)thinning_factor(thinning);
    return deviations_for(SLICE_GROUPS) * sqrt(unseen * variance);
}

void estimator_open(struct estimator *estimator, struct location *location,
                    struct wait_paths *paths)
{
    *estimator = (struct estimator){location, paths, TABLE_OF(struct site_sums, 2)};
    spool_open(&estimator->waits, location->analysis->worker, sizeof(struct held_wait));
}

static const struct thinning_record *thinning_of(const struct estimator *estimator)
{
    return &estimator->location->analysis->worker->thinning;
}

static struct parts parts_of(const struct estimator *estimator, uint64_t from_ns, uint64_t to_ns)
{
    const struct location *location = estimator->location;
    if (MAX(estimator->exit_ns - estimator->enter_ns, to_ns - from_ns) >=
        thinning_of(estimator)->long_ns)
        return (struct parts){to_ns - from_ns};
    return (struct parts){to_ns - MIN(MAX(location->analysis->whole_from_ns, from_ns), to_ns),
                          chosen_ns_between(location->slices, (int64_t)from_ns, (int64_t)to_ns)};
}

static size_t group_of_call(const struct estimator *estimator)
{
    const uint64_t sliced_ns =
        chosen_ns_until(estimator->location->slices, (int64_t)estimator->enter_ns);
    return (sliced_ns >> thinning_of(estimator)->slice_bits) % SLICE_GROUPS;
}

static void add_call_time(struct estimator *estimator, const struct call_path *call,
                          struct parts parts)
{
    struct site_sums *sums = table_get(&estimator->sites, call);
    if (!sums)
        return;
    sums->certain_ns += parts.certain_ns;
    if (estimator->is_dark) {
        sums->dark_certain_ns += parts.certain_ns;
        sums->dark_sliced_ns += parts.sliced_ns;
    } else if (parts.sliced_ns) {
        sums->call_ns[group_of_call(estimator)] += parts.sliced_ns;
    }
}

static void end_call(struct estimator *estimator)
{
    if (estimator->is_mpi && !estimator->is_poll)
        add_call_time(estimator, &estimator->call,
                      parts_of(estimator, estimator->enter_ns, estimator->exit_ns));
}

/* The totals have only the time within a fold's polls. */
void estimator_add_polls(struct estimator *estimator, const struct event *polls)
{
    const uint64_t span_ns = estimator->exit_ns - estimator->enter_ns;
    const uint64_t ns = polls->value_count > FOLD_TICKS
                            ? rank_ns(estimator->location->rank, polls->values[FOLD_TICKS])
                            : span_ns;
    const struct parts parts = parts_of(estimator, estimator->enter_ns, estimator->exit_ns);
    estimator->polled_site = polls->signature->site;
    add_call_time(estimator, &(struct call_path){polls->signature->call, polls->signature->site},
                  (struct parts){share_of(parts.certain_ns, ns, span_ns),
                                 share_of(parts.sliced_ns, ns, span_ns)});
}

void estimator_begin_call(struct estimator *estimator, const struct event *call)
{
    end_call(estimator);
    estimator->is_dark = estimator->is_mpi = false;
    if (!call) {
        estimator->enter_ns = 0;
        estimator->exit_ns = UINT64_MAX; /* So a wait in MPI_Finalize is certain. */
        return;
    }
    estimator->call = (struct call_path){call->signature->call, call->signature->site};
    estimator->is_mpi = is_mpi_call(call->signature);
    estimator->is_poll = call->signature->kind == EVENT_POLL;
    estimator->enter_ns = location_ns(estimator->location, call->enter_ticks);
    estimator->exit_ns =
        MAX(location_ns(estimator->location, call->exit_ticks), estimator->enter_ns);
    if (call->signature->kind == EVENT_SKIP)
        estimator->skip_end_ns = estimator->exit_ns;
}

/* All ranks have what happened in a slice. So what is missing did not end a wait there. */
void estimator_miss_other_side(struct estimator *estimator)
{
    const struct location *location = estimator->location;
    const int64_t skew_ns = (int64_t)location->analysis->slice_skew_ns;
    const int64_t from_ns = (int64_t)estimator->enter_ns - skew_ns;
    const int64_t to_ns = (int64_t)estimator->exit_ns + skew_ns + 1;
    estimator->is_dark |=
        estimator->enter_ns < location->analysis->whole_from_ns &&
        chosen_ns_between(location->slices, from_ns, to_ns) < (uint64_t)(to_ns - from_ns);
}

void estimator_add_wait(struct estimator *estimator, const struct call_path *path,
                        struct wait_span wait, uint64_t outside_ns)
{
    estimator->is_dark &=
        estimator->exit_ns - MIN(wait.to_ns, estimator->exit_ns) >
        (estimator->exit_ns - MIN(wait.from_ns, estimator->exit_ns)) / MAX_DARK_PART;
    const struct path_sum *sum =
        estimator->is_dark ? NULL : wait_paths_look_up(estimator->paths, *path);
    struct site_sums *sums = sum ? table_get(&estimator->sites, path) : NULL;
    if (!sums)
        return;
    wait.path = (uint64_t)(sum - (const struct path_sum *)estimator->paths->sums.entries.items);
    wait.skip_end_ns = estimator->skip_end_ns;
    const struct held_wait held = {wait, parts_of(estimator, wait.from_ns, wait.to_ns),
                                   estimator->is_mpi && (wait.from_ns >= estimator->enter_ns ||
                                                         path->site == estimator->polled_site),
                                   outside_ns};
    if (held.parts.sliced_ns && !wait.is_idle)
        (held.is_in_call ? sums->wait_ns : sums->other_wait_ns)[group_of_call(estimator)] +=
            held.parts.sliced_ns;
    spool_put(&estimator->waits, &held);
}

static void add_rows(const struct estimator *estimator, const struct site_sums *sums,
                     const double *residuals_ns, uint64_t unmeasured_ns)
{
    const struct location *location = estimator->location;
    struct run_facts *facts = location->analysis->facts;
    uint64_t keys[3] = {0}; /* Of the run, the site and the call. */
    if (sums->call < CALL_PATH_PICK_UP) {
        const struct profile_row site =
            site_row(location->rank, &facts->symbols, sums->call, sums->site);
        keys[1] = profile_row_key(&site);
        keys[2] = profile_row_key(&(struct profile_row){.kind = ROW_CALLS, .name = site.name});
    }
    for (size_t i = 0; i < (keys[1] ? COUNT_OF(keys) : 1); i++) {
        struct profile_row row = {
            .kind = ROW_UNMEASURED, .callee_row = keys[i], .total_ns = unmeasured_ns};
        if (unmeasured_ns)
            profile_table_add(&facts->causes, row);
        row = (struct profile_row){.kind = ROW_WAIT_RESIDUALS, .callee_row = keys[i]};
        for (; row.slice_group < SLICE_GROUPS; row.slice_group++)
            if ((row.sum = residuals_ns[row.slice_group]) != 0)
                profile_table_add(&facts->causes, row);
    }
}

static bool may_wait(const struct rank *rank, uint64_t call)
{
    const uint64_t class = rank_call(rank, call)->class;
    return class != CLASS_LOCAL && class != CLASS_CLOCK && class != CLASS_OTHER;
}

static void settle_site(const struct estimator *estimator, struct site_sums *sums,
                        const struct site_total *total)
{
    const struct rank *rank = estimator->location->rank;
    const double factor = (double)thinning_factor(thinning_of(estimator));
    double call_ns = 0;
    double wait_ns = 0;
    size_t groups = 0;
    for (size_t i = 0; i < SLICE_GROUPS; i++) {
        call_ns += (double)sums->call_ns[i];
        wait_ns += (double)sums->wait_ns[i];
        groups += sums->call_ns[i] != 0;
    }
    const double rest_ns =
        total ? MAX((double)rank_ns(rank, total->ticks) - (double)sums->certain_ns, 0)
              : factor * (call_ns + (double)sums->dark_sliced_ns);
    sums->scale = groups ? rest_ns / call_ns : 0;

    /* Against an exact total, only the share of waiting in the site's time is uncertain. */
    const bool has_ratio = total && groups >= MIN_GROUPS_FOR_RATIO;
    const double ratio = has_ratio ? wait_ns / call_ns : 0;
    const double weight = sums->scale * (has_ratio ? widening_for_groups(groups) : 1);
    double residuals_ns[SLICE_GROUPS];
    for (size_t i = 0; i < SLICE_GROUPS; i++)
        residuals_ns[i] = weight * ((double)sums->wait_ns[i] - ratio * (double)sums->call_ns[i]) +
                          factor * (double)sums->other_wait_ns[i];
    const bool counts = may_wait(rank, sums->call) && !estimator->location->is_relay;
    add_rows(estimator, sums, residuals_ns,
             counts ? sums->dark_certain_ns + (groups ? 0 : whole_up_to(rest_ns, MAX_NS)) : 0);
}

static void settle_sites(struct estimator *estimator)
{
    const struct table *totals = &estimator->location->rank->sites;
    const bool has_totals =
        rank_totals_are_of(estimator->location->rank, estimator->location->facts);
    TABLE_EACH (const struct site_total, total, totals)
        if (has_totals)
            table_get(&estimator->sites, total);
    TABLE_EACH (struct site_sums, sums, &estimator->sites)
        settle_site(estimator, sums, has_totals ? table_find(totals, sums) : NULL);
}

void estimator_close(struct estimator *estimator, estimate_visitor *visit, void *context)
{
    settle_sites(estimator);
    struct spool_reader *reader = spool_read_all_as(&estimator->waits, SPOOL_LAST_TIME);
    for (const struct held_wait *held; (held = spool_next(reader));) {
        struct wait_span wait = held->wait;
        struct path_sum *sum = array_at(&estimator->paths->sums.entries, wait.path);
        const struct site_sums *sums = table_find(&estimator->sites, &sum->path);
        const double scale =
            held->is_in_call ? sums->scale : (double)thinning_factor(thinning_of(estimator));
        const uint64_t length_ns = wait.to_ns - wait.from_ns;
        const uint64_t counted_ns =
            held->parts.certain_ns + whole_up_to(scale * (double)held->parts.sliced_ns, MAX_NS);
        wait.extra_ns = (int64_t)(counted_ns - length_ns);
        wait.path = sum->row.key;
        sum->row.calls += counted_ns ? wait_weight(&wait) : 0;
        sum->row.total_ns += wait.is_idle ? 0 : counted_ns;
        visit(context, &wait, share_of(held->outside_ns, counted_ns, length_ns));
    }
    spool_close(&estimator->waits);
    table_free(&estimator->sites);
}
