#include "query/levelling.h"

#define MIN_ANCHOR_SHARE 0.05 /* Of a rank's work. */
#define ANY_RANK UINT64_MAX

struct anchor_site {
    uint64_t rank, site;
    double work_ns;
};

/* The work of all ranks in one phase or step. */
struct pool_of_work {
    double sum_ns, least_ns;
    uint64_t ranks; /* That have some. */
};

struct work_step {
    uint64_t position; /* Of the call that ends it. */
    double work_ns;
    /* On average over the work: when the rank had last communicated, and when it was done. */
    double since_ns, middle_ns;
    struct pool_of_work all; /* Only in the leader's steps. */
};

/* One rank's part in a phase. */
struct part {
    uint64_t first_step, steps;
    double work_ns;
};

struct phase {
    struct pool_of_work all;
    struct part leader;
    uint64_t is_irregular;
};

/* Where a rank stands in the replay. */
struct progress_in_plan {
    uint64_t phases_begun, steps_done;
    struct phase phase;
    struct part part;
    struct work_step step;
    double target_ns;
    int64_t since_ns; /* When it last communicated. */
};

#define READ(pages, index, record)                                                                 \
    pages_read(pages, (index) * sizeof *(record), record, sizeof *(record))
#define WRITE(pages, index, record)                                                                \
    pages_write(pages, (index) * sizeof *(record), record, sizeof *(record))

static bool shares_work(const struct analysed_location *location)
{
    return location_is_main(location) && location->role != ROLE_RELAY;
}

/* A file's collective is no communication, since no network makes it free. */
static bool may_hold_up(const struct interval *interval)
{
    return interval->communicates || interval->has_members;
}

static double work_ns(struct shares *shares, const struct interval *interval)
{
    return shares_is_waiting(shares, interval) ? 0 : shares_named_ns(shares, interval);
}

static void pool_add(struct pool_of_work *pool, double ns)
{
    if (ns <= 0)
        return;
    pool->least_ns = pool->ranks++ ? MIN(pool->least_ns, ns) : ns;
    pool->sum_ns += ns;
}

static double level_ns(const struct levelling *plan, const struct pool_of_work *pool)
{
    if (plan->level == LEVEL_MEAN)
        return pool->sum_ns / (double)plan->sharing_ranks;
    return pool->ranks == plan->sharing_ranks ? pool->least_ns : 0;
}

/* Each rank that works has anchors of its own. The others take those of all. */
static void find_anchors(struct levelling *plan, const struct analysed_location *location)
{
    struct table sites = TABLE_OF(struct anchor_site, 2);
    struct intervals intervals = intervals_of(plan->shares->trace, location, plan->shares->region);
    const struct interval *interval = &intervals.current;
    double all_ns = 0;
    for (double ns = 0; intervals_next(&intervals);) {
        ns += work_ns(plan->shares, interval);
        struct anchor_site *site =
            ns > 0 && may_hold_up(interval)
                ? table_get(&sites, &(struct anchor_site){location->rank, interval->subject})
                : NULL;
        if (site) {
            site->work_ns += ns;
            all_ns += ns;
            ns = 0;
        }
    }
    TABLE_EACH (const struct anchor_site, site, &sites) {
        if (site->work_ns >= MIN_ANCHOR_SHARE * all_ns) {
            table_put(&plan->anchors, site);
            table_put(&plan->anchors, &(struct anchor_site){ANY_RANK, site->site});
            table_put(&plan->anchors, &(struct anchor_site){location->rank, 0});
        }
    }
    table_free(&sites);
}

static void end_part(struct levelling *plan, const struct interval *interval,
                     const struct part *part)
{
    struct phase phase;
    READ(&plan->phases, interval->phase, &phase);
    pool_add(&phase.all, part->work_ns);
    if (part->work_ns > phase.leader.work_ns)
        phase.leader = *part;
    WRITE(&plan->phases, interval->phase, &phase);
    WRITE(&plan->parts, interval->location->rank * plan->phase_count + interval->phase, part);
}

static void find_steps(struct levelling *plan, const struct analysed_location *location)
{
    const uint64_t owner = table_find(&plan->anchors, &(struct anchor_site){location->rank, 0})
                               ? location->rank
                               : ANY_RANK;
    struct intervals intervals = intervals_of(plan->shares->trace, location, plan->shares->region);
    const struct interval *interval = &intervals.current;
    struct part part = {plan->step_count};
    struct work_step step = {0};
    for (int64_t since_ns = interval->exit_ns; intervals_next(&intervals);) {
        const double ns = work_ns(plan->shares, interval);
        const bool ends_part = interval->last || interval->ends_phase;
        step.work_ns += ns;
        step.since_ns += ns * (double)since_ns;
        since_ns = may_hold_up(interval) ? interval->exit_ns : since_ns;
        step.middle_ns += ns * ((double)interval->from_ns + (double)interval->enter_ns) / 2;
        if (!ends_part &&
            (!may_hold_up(interval) || interval->between_polls ||
             !table_find(&plan->anchors, &(struct anchor_site){owner, interval->subject})))
            continue;
        step.position = interval->position;
        step.since_ns = step.work_ns > 0 ? step.since_ns / step.work_ns : (double)interval->from_ns;
        step.middle_ns = step.work_ns > 0 ? step.middle_ns / step.work_ns : step.since_ns;
        WRITE(&plan->steps, plan->step_count++, &step);
        part.steps++;
        part.work_ns += step.work_ns;
        step = (struct work_step){0};
        if (ends_part) {
            end_part(plan, interval, &part);
            part = (struct part){plan->step_count};
        }
    }
}

static void pool_steps(struct levelling *plan, const struct analysed_location *location)
{
    for (uint64_t number = 0; number < plan->phase_count; number++) {
        struct part part;
        struct phase phase;
        READ(&plan->parts, location->rank * plan->phase_count + number, &part);
        if (part.work_ns <= 0)
            continue;
        READ(&plan->phases, number, &phase);
        if (part.steps != phase.leader.steps) {
            phase.is_irregular = true;
            WRITE(&plan->phases, number, &phase);
        }
        for (uint64_t i = 0; i < part.steps && !phase.is_irregular; i++) {
            struct work_step own;
            struct work_step leading;
            READ(&plan->steps, part.first_step + i, &own);
            READ(&plan->steps, phase.leader.first_step + i, &leading);
            pool_add(&leading.all, own.work_ns);
            WRITE(&plan->steps, phase.leader.first_step + i, &leading);
        }
    }
}

void levelling_open(struct levelling *plan, struct shares *shares, enum level level)
{
    static void (*const passes[])(struct levelling *, const struct analysed_location *) = {
        find_anchors, find_steps, pool_steps};
    struct analysed *trace = shares->trace;
    *plan = (struct levelling){shares, level, analysed_location_of(trace, 0, 0)->phase_ends + 1,
                               .anchors = TABLE_OF(struct anchor_site, 2),
                               .progress = ARRAY_OF(struct progress_in_plan)};
    pages_open(&plan->phases, trace->source.run, trace->error);
    pages_open(&plan->parts, trace->source.run, trace->error);
    pages_open(&plan->steps, trace->source.run, trace->error);
    while (plan->progress.count < trace->ranks.count && array_push(&plan->progress, NULL))
        continue;
    ARRAY_EACH (const struct analysed_location, location, &trace->locations)
        plan->sharing_ranks += shares_work(location);
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        ARRAY_EACH (const struct analysed_location, location, &trace->locations)
            if (shares_work(location))
                passes[i](plan, location);
}

void levelling_close(struct levelling *plan)
{
    pages_close(&plan->phases);
    pages_close(&plan->parts);
    pages_close(&plan->steps);
    table_free(&plan->anchors);
    array_free(&plan->progress);
}

/* Whether the rank has no steps that stand for the leader's, and goes by their times instead. */
static bool follows_leader(const struct progress_in_plan *at)
{
    return at->part.work_ns <= 0 && at->part.steps != at->phase.leader.steps;
}

/* The share goes before the first call that comes after the same stretch of the program as the
 * leader's work, or that the rank was in while the leader worked. */
static bool takes_step(const struct progress_in_plan *at, const struct interval *interval)
{
    if (interval->last || interval->ends_phase)
        return true;
    return may_hold_up(interval) &&
           (((double)at->since_ns + (double)interval->enter_ns) / 2 > at->step.since_ns ||
            (double)interval->exit_ns >= at->step.middle_ns);
}

static void begin_step(struct levelling *plan, struct progress_in_plan *at)
{
    const struct phase *phase = &at->phase;
    const struct part *part = follows_leader(at) ? &phase->leader : &at->part;
    at->target_ns = 0;
    at->step = (struct work_step){NOWHERE};
    if (at->steps_done >= part->steps || !phase->all.ranks)
        return;
    struct work_step leading;
    READ(&plan->steps, part->first_step + at->steps_done, &at->step);
    READ(&plan->steps, phase->leader.first_step + at->steps_done, &leading);
    if (!phase->is_irregular)
        at->target_ns = level_ns(plan, &leading.all);
    else if (at->part.work_ns > 0)
        at->target_ns = level_ns(plan, &phase->all) * at->step.work_ns / at->part.work_ns;
    else
        at->target_ns = level_ns(plan, &phase->all) * leading.work_ns / phase->leader.work_ns;
}

/* Returns the step's target. */
static double end_step(struct levelling *plan, struct progress_in_plan *at)
{
    const double target_ns = at->target_ns;
    at->steps_done++;
    begin_step(plan, at);
    return target_ns;
}

double levelling_change_ns(struct levelling *plan, const struct interval *interval, double named_ns)
{
    const uint64_t rank = interval->location->rank;
    if (!shares_work(interval->location) || rank >= plan->progress.count)
        return 0;
    struct progress_in_plan *at = array_at(&plan->progress, rank);
    if (at->phases_begun <= interval->phase) {
        *at = (struct progress_in_plan){interval->phase + 1, .since_ns = interval->from_ns};
        READ(&plan->phases, interval->phase, &at->phase);
        READ(&plan->parts, rank * plan->phase_count + interval->phase, &at->part);
        begin_step(plan, at);
    }
    if (follows_leader(at)) {
        double ns = 0;
        while (at->step.position != NOWHERE && takes_step(at, interval))
            ns += end_step(plan, at);
        at->since_ns = may_hold_up(interval) ? interval->exit_ns : at->since_ns;
        return ns;
    }
    const double own_ns = at->step.work_ns;
    const double change_ns = own_ns > 0 ? named_ns * (at->target_ns / own_ns - 1) : 0;
    const double target_ns = interval->position >= at->step.position ? end_step(plan, at) : 0;
    return own_ns > 0 ? change_ns : target_ns;
}
