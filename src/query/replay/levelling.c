#include "query/replay/levelling.h"

#include <math.h>
#include <stdlib.h>

#include "util/memory.h"

#define MIN_ANCHOR_SHARE 0.05  /* Of a rank's work. */
#define MIN_PRELUDE_SHARE 0.05 /* Of the work that follows it. */
#define ANY_RANK UINT64_MAX
#define POOLED_PER_NS 16 /* Sums of such parts are exact, in whichever order workers add them. */

struct anchor_site {
    uint64_t rank, site;
    double work_ns;
};

struct work_step {
    uint64_t position; /* Of the call that ends it. */
    double work_ns;
    /* On average over the work: when the rank had last communicated, and when it was done. */
    double since_ns, middle_ns;
    double other_ns, prelude_ns; /* The same, of its other work in the phase, and of the prelude. */
};

/* A step of a phase's leader, and the work of all ranks in the same step. */
struct leading_step {
    struct work_step step;
    struct pool_of_work all;
    uint64_t is_known;
};

/* One rank's part in a phase. A *prelude* is other work since the rank last communicated. */
struct part {
    uint64_t first_step, steps;
    double work_ns, other_ns;
    double preludes_ns; /* Before its anchors. */
    uint64_t has_skip;
    double tail_ns; /* The work of its last step. */
};

struct phase {
    struct pool_of_work all;
    struct part leader; /* Its first step is one of the leading steps. */
    uint64_t leading_rank;
    uint64_t is_irregular;
};

/* Where a rank stands in the replay. */
struct progress_in_plan {
    uint64_t rank;
    uint64_t phases_begun, steps_done;
    struct phase phase;
    struct part part;
    struct work_step step;
    double target_ns;
    double led_ns;               /* When the leader did this step's work. */
    double other_ns, prelude_ns; /* Its other work so far, and the latest of that. */
    int64_t since_ns;            /* When it last communicated. */
};

#define READ(pages, index, record)                                                                 \
    pages_read(pages, (index) * sizeof *(record), record, sizeof *(record))
#define WRITE(pages, index, record)                                                                \
    pages_write(pages, (index) * sizeof *(record), record, sizeof *(record))

/* A file's collective is no communication, since no network makes it free. */
static bool may_hold_up(const struct interval *interval)
{
    return interval->communicates || interval->has_members;
}

static double round_level_ns(const struct levelling *plan, const struct round *round)
{
    return plan->level == LEVEL_MEAN ? round->sum_ns / (double)round->threads : round->least_ns;
}

static double work_ns(const struct levelling *plan, const struct interval *interval)
{
    const struct round round = teams_round(plan->teams, interval);
    if (round.threads)
        return round.barrier == interval->position ? round_level_ns(plan, &round) : 0;
    return shares_is_waiting(plan->shares, interval) ? 0 : teams_named_ns(plan->teams, interval);
}

static double other_ns(const struct levelling *plan, const struct interval *interval)
{
    return interval->is_skip || shares_is_waiting(plan->shares, interval)
               ? 0
               : (double)interval_gap_ns(interval) - teams_named_ns(plan->teams, interval);
}

void pools_add(void *sum, const void *more)
{
    struct pool_of_work *pool = sum;
    const struct pool_of_work *other = more;
    if (other->sharers)
        pool->least_ns = pool->sharers ? MIN(pool->least_ns, other->least_ns) : other->least_ns;
    pool->sum_ns += other->sum_ns;
    pool->sharers += other->sharers;
}

void pool_add(struct pool_of_work *pool, double ns)
{
    if (ns > 0)
        pools_add(pool, &(struct pool_of_work){rint(ns * POOLED_PER_NS) / POOLED_PER_NS, ns, 1});
}

uint64_t count_sharing_ranks(const struct shares *shares)
{
    double count = 0;
    ARRAY_EACH (const struct analysed_location, location, &shares->trace->locations)
        count += shares_work(location);
    exchange_add_numbers(shares->worker->exchange, &count, 1);
    return (uint64_t)count;
}

double pool_level_ns(const struct pool_of_work *pool, enum level level, uint64_t sharers)
{
    if (level == LEVEL_MEAN)
        return pool->sum_ns / (double)MAX(sharers, 1);
    return pool->sharers == sharers ? pool->least_ns : 0;
}

static double level_ns(const struct levelling *plan, const struct pool_of_work *pool)
{
    return pool_level_ns(pool, plan->level, plan->sharing_ranks);
}

/* Each rank that works has anchors of its own. The others take those of all. */
static void find_anchors(struct levelling *plan, const struct analysed_location *location)
{
    struct table sites = TABLE_OF(struct anchor_site, 2);
    struct intervals intervals = shares_intervals(plan->shares, location);
    const struct interval *interval = &intervals.current;
    double all_ns = 0;
    for (double ns = 0; intervals_next(&intervals);) {
        ns += work_ns(plan, interval);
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

static void absorb_anchors(void *anchors, struct cursor in)
{
    while (in.left)
        table_put(anchors, &(struct anchor_site){ANY_RANK, cursor_varint(&in)});
}

static void pack_anchors(void *anchors, struct buffer *out)
{
    TABLE_EACH (const struct anchor_site, anchor, (const struct table *)anchors)
        if (anchor->rank == ANY_RANK)
            buffer_put_varint(out, anchor->site);
}

static void share_anchors(struct levelling *plan, struct exchange *exchange)
{
    SCOPED(buffer) sites = {0};
    exchange_reduce(exchange, &(struct reduction){absorb_anchors, pack_anchors}, &plan->anchors);
    pack_anchors(&plan->anchors, &sites);
    exchange_broadcast(exchange, &sites);
    absorb_anchors(&plan->anchors, cursor_over(&sites));
}

static uint64_t place_of_part(const struct levelling *plan, uint64_t rank, uint64_t phase)
{
    return (rank - plan->shares->trace->first_rank) * plan->phase_count + phase;
}

static void add_phases(void *sum, const void *more)
{
    struct phase *phase = sum;
    const struct phase *other = more;
    pools_add(&phase->all, &other->all);
    if (other->leader.work_ns > phase->leader.work_ns) {
        phase->leader = other->leader;
        phase->leading_rank = other->leading_rank;
    }
}

static void end_part(struct levelling *plan, const struct interval *interval,
                     const struct part *part)
{
    struct phase phase;
    READ(&plan->phases, interval->phase, &phase);
    struct phase own = {.leader = *part, interval->location->rank};
    pool_add(&own.all, part->work_ns);
    add_phases(&phase, &own);
    WRITE(&plan->phases, interval->phase, &phase);
    WRITE(&plan->parts, place_of_part(plan, interval->location->rank, interval->phase), part);
}

static void find_steps(struct levelling *plan, const struct analysed_location *location)
{
    const uint64_t owner = table_find(&plan->anchors, &(struct anchor_site){location->rank, 0})
                               ? location->rank
                               : ANY_RANK;
    struct intervals intervals = shares_intervals(plan->shares, location);
    const struct interval *interval = &intervals.current;
    struct part part = {plan->step_count};
    struct work_step step = {0};
    double prelude_ns = 0;
    for (int64_t since_ns = interval->exit_ns; intervals_next(&intervals);) {
        const double ns = work_ns(plan, interval);
        const double beside_ns = other_ns(plan, interval);
        const bool ends_part = interval->last || interval->ends_phase;
        const bool is_anchor =
            may_hold_up(interval) && !interval->between_polls &&
            table_find(&plan->anchors, &(struct anchor_site){owner, interval->subject});
        part.has_skip |= interval->is_skip;
        prelude_ns += beside_ns;
        part.other_ns += beside_ns;
        part.preludes_ns += is_anchor ? prelude_ns : 0;
        step.work_ns += ns;
        step.since_ns += ns * (double)since_ns;
        step.middle_ns += ns * ((double)interval->from_ns + (double)interval->enter_ns) / 2;
        step.other_ns += ns * part.other_ns;
        step.prelude_ns += ns * prelude_ns;
        if (may_hold_up(interval)) {
            since_ns = interval->exit_ns;
            prelude_ns = 0;
        }
        if (!ends_part && !is_anchor)
            continue;
        step.position = interval->position;
        step.since_ns = step.work_ns > 0 ? step.since_ns / step.work_ns : (double)interval->from_ns;
        step.middle_ns = step.work_ns > 0 ? step.middle_ns / step.work_ns : step.since_ns;
        step.other_ns = step.work_ns > 0 ? step.other_ns / step.work_ns : part.other_ns;
        step.prelude_ns = step.work_ns > 0 ? step.prelude_ns / step.work_ns : 0;
        part.tail_ns = step.work_ns;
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

static bool ends_with_work(const struct part *part)
{
    return 2 * part->tail_ns * (double)part->steps > part->work_ns;
}

/* Returns how many there are. */
static uint64_t number_leading_steps(struct levelling *plan)
{
    uint64_t count = 0;
    for (uint64_t number = 0; number < plan->phase_count; number++) {
        struct phase phase;
        READ(&plan->phases, number, &phase);
        phase.leader.first_step = count;
        count += phase.leader.steps;
        WRITE(&plan->phases, number, &phase);
    }
    return count;
}

static void add_leading_steps(void *sum, const void *more)
{
    struct leading_step *leading = sum;
    const struct leading_step *other = more;
    pools_add(&leading->all, &other->all);
    if (other->is_known)
        *leading = (struct leading_step){other->step, leading->all, true};
}

static void pool_steps(struct levelling *plan, const struct analysed_location *location)
{
    for (uint64_t number = 0; number < plan->phase_count; number++) {
        struct part part;
        struct phase phase;
        READ(&plan->parts, place_of_part(plan, location->rank, number), &part);
        if (part.work_ns <= 0)
            continue;
        READ(&plan->phases, number, &phase);
        if (part.steps != phase.leader.steps ||
            ends_with_work(&part) != ends_with_work(&phase.leader)) {
            phase.is_irregular = true;
            WRITE(&plan->phases, number, &phase);
            continue;
        }
        for (uint64_t i = 0; i < part.steps; i++) {
            struct leading_step own = {.is_known = location->rank == phase.leading_rank};
            struct leading_step leading;
            READ(&plan->steps, part.first_step + i, &own.step);
            READ(&plan->leading_steps, phase.leader.first_step + i, &leading);
            pool_add(&own.all, own.step.work_ns);
            add_leading_steps(&leading, &own);
            WRITE(&plan->leading_steps, phase.leader.first_step + i, &leading);
        }
    }
}

static void add_irregularity(void *sum, const void *more)
{
    ((struct phase *)sum)->is_irregular |= ((const struct phase *)more)->is_irregular;
}

double levelling_share_beside_skips(struct levelling *plan)
{
    double all_ns = 0;
    double beside_ns = 0;
    for (uint64_t number = 0; number < plan->phase_count; number++) {
        struct phase phase;
        READ(&plan->phases, number, &phase);
        all_ns += phase.leader.work_ns;
        beside_ns += phase.leader.has_skip ? phase.leader.work_ns : 0;
    }
    return beside_ns / MAX(all_ns, 1);
}

static void for_each_rank(struct levelling *plan,
                          void (*pass)(struct levelling *, const struct analysed_location *))
{
    ARRAY_EACH (const struct analysed_location, location, &plan->shares->trace->locations)
        if (shares_work(location) && worker_may_go_on(plan->shares->worker))
            pass(plan, location);
}

void levelling_open(struct levelling *plan, struct teams *teams, enum level level)
{
    struct analysed *trace = teams->shares->trace;
    struct exchange *exchange = teams->shares->worker->exchange;
    uint64_t phase_ends = 0;
    ARRAY_EACH (const struct analysed_location, location, &trace->locations)
        phase_ends = MAX(phase_ends, location->phase_ends);
    *plan = (struct levelling){teams->shares,
                               teams,
                               level,
                               exchange_max(exchange, phase_ends) + EPOCHS + 1,
                               .anchors = TABLE_OF(struct anchor_site, 2),
                               .progress = memory_allocate(1, sizeof *plan->progress)};
    struct pages *const files[] = {&plan->phases, &plan->leading_steps, &plan->parts, &plan->steps};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        pages_open(files[i], trace->source.run, 1, trace->error);
    plan->sharing_ranks = count_sharing_ranks(plan->shares);
    for_each_rank(plan, find_anchors);
    share_anchors(plan, exchange);
    for_each_rank(plan, find_steps);
    pages_add_up(&plan->phases, exchange, plan->phase_count, sizeof(struct phase), add_phases);
    const uint64_t leading_steps = exchange_max(exchange, number_leading_steps(plan));
    for_each_rank(plan, pool_steps);
    pages_add_up(&plan->phases, exchange, plan->phase_count, sizeof(struct phase),
                 add_irregularity);
    pages_add_up(&plan->leading_steps, exchange, leading_steps, sizeof(struct leading_step),
                 add_leading_steps);
}

void levelling_close(struct levelling *plan)
{
    pages_close(&plan->phases);
    pages_close(&plan->leading_steps);
    pages_close(&plan->parts);
    pages_close(&plan->steps);
    table_free(&plan->anchors);
    free(plan->progress);
    plan->progress = NULL;
}

/* Whether the leader's work comes after other work, of which the rank has a like amount. */
static bool shares_preludes(const struct progress_in_plan *at)
{
    const struct part *leader = &at->phase.leader;
    return leader->preludes_ns > MIN_PRELUDE_SHARE * leader->work_ns &&
           2 * at->part.other_ns > leader->other_ns;
}

/* Whether the rank has no steps that stand for the leader's. A call from the same site does not, if
 * the rank makes it at another point of its work, as one does that passes a message on. */
static bool follows_leader(const struct progress_in_plan *at)
{
    const struct part *leader = &at->phase.leader;
    return at->part.work_ns <= 0 &&
           (at->part.steps != leader->steps ||
            (shares_preludes(at) && 2 * at->part.preludes_ns < leader->preludes_ns));
}

/* The share goes before the first call that comes after the same stretch of the program as the
 * leader's work. Their other work shows that best, since ranks that do not wait for each other
 * drift apart. Without any, their times show it, and so does a call that lasts while the leader
 * works. */
static bool takes_step(const struct progress_in_plan *at, const struct interval *interval)
{
    if (interval->last || interval->ends_phase)
        return true;
    if (!may_hold_up(interval))
        return false;
    if (shares_preludes(at))
        return (at->other_ns + MIN(at->prelude_ns, at->step.prelude_ns) / 2) / at->part.other_ns >=
               at->step.other_ns / at->phase.leader.other_ns;
    return ((double)at->since_ns + (double)interval->enter_ns) / 2 > at->step.since_ns ||
           (double)interval->exit_ns >= at->step.middle_ns;
}

static void begin_step(struct levelling *plan, struct progress_in_plan *at)
{
    const struct phase *phase = &at->phase;
    const struct part *part = follows_leader(at) ? &phase->leader : &at->part;
    at->target_ns = 0;
    at->step = (struct work_step){NOWHERE};
    if (at->steps_done >= part->steps || !phase->all.sharers)
        return;
    struct leading_step leading = {0};
    if (at->steps_done < phase->leader.steps)
        READ(&plan->leading_steps, phase->leader.first_step + at->steps_done, &leading);
    at->step = leading.step;
    if (part == &at->part)
        READ(&plan->steps, part->first_step + at->steps_done, &at->step);
    at->led_ns = leading.step.middle_ns;
    if (!phase->is_irregular)
        at->target_ns = level_ns(plan, &leading.all);
    else if (at->part.work_ns > 0)
        at->target_ns = level_ns(plan, &phase->all) * at->step.work_ns / at->part.work_ns;
    else
        at->target_ns = level_ns(plan, &phase->all) * leading.step.work_ns / phase->leader.work_ns;
}

/* Returns the step's target. */
static double end_step(struct levelling *plan, struct progress_in_plan *at)
{
    const double target_ns = at->target_ns;
    at->steps_done++;
    begin_step(plan, at);
    return target_ns;
}

static double change_among_ranks(struct levelling *plan, const struct interval *interval,
                                 double named_ns)
{
    const uint64_t rank = interval->location->rank;
    struct progress_in_plan *at = plan->progress;
    if (!shares_work(interval->location) || !at)
        return 0;
    if (at->rank != rank || at->phases_begun <= interval->phase) {
        *at = (struct progress_in_plan){rank, interval->phase + 1, .since_ns = interval->from_ns};
        READ(&plan->phases, interval->phase, &at->phase);
        READ(&plan->parts, place_of_part(plan, rank, interval->phase), &at->part);
        begin_step(plan, at);
    }
    if (follows_leader(at)) {
        double ns = 0;
        const double beside_ns = other_ns(plan, interval);
        at->other_ns += beside_ns;
        at->prelude_ns += beside_ns;
        while (at->step.position != NOWHERE && takes_step(at, interval))
            ns += end_step(plan, at);
        if (may_hold_up(interval)) {
            at->since_ns = interval->exit_ns;
            at->prelude_ns = 0;
        }
        return ns;
    }
    const double own_ns = at->step.work_ns;
    const bool ends_step = interval->position >= at->step.position;
    double change_ns = own_ns > 0 ? named_ns * (at->target_ns / own_ns - 1) : 0;
    /* A call that waited for the leader's work would wait for the rank's own share after it. */
    if (own_ns <= 0 &&
        (ends_step || (may_hold_up(interval) && (double)interval->enter_ns <= at->led_ns &&
                       (double)interval->exit_ns >= at->led_ns))) {
        change_ns = at->target_ns;
        at->target_ns = 0;
    }
    if (ends_step)
        end_step(plan, at);
    return change_ns;
}

struct levelled levelling_change(struct levelling *plan, const struct interval *interval,
                                 double named_ns)
{
    const struct round round = teams_round(plan->teams, interval);
    if (!round.threads)
        return (struct levelled){change_among_ranks(plan, interval, named_ns)};
    const double moved_ns = interval->is_holding ? 0 : named_ns;
    if (round.barrier != interval->position)
        return (struct levelled){change_among_ranks(plan, interval, 0) - moved_ns};
    const double level_ns = round_level_ns(plan, &round);
    return (struct levelled){-moved_ns, level_ns + change_among_ranks(plan, interval, level_ns)};
}
