/* The third step of the analysis: waits, and then blame, the critical path and utilization. */

#include "analysis/blame/blame.h"

#include "analysis/model/own_ranks.h"
#include "analysis/model/stand_ins.h"
#include "analysis/steps/steps.h"
#include "analysis/waits/scoped_waits.h"
#include "analysis/waits/thread_edges.h"
#include "util/common.h"
#include <string.h>

#define MAX_ACTIVITIES_PER_RANK 16

struct survey {
    const struct analysis *analysis;
    struct sweep_input input;
    struct blame blame;
    const struct location *location;
    const struct profile *profile;
    bool is_idling;                               /* In the latest activity. */
    struct profile_table activities, top_regions; /* Of the present rank. */
};

static void add_to(struct profile_table *table, enum profile_row_kind kind, struct profile_row row)
{
    row.kind = kind;
    profile_table_add(table, row);
}

/* total_ns is time on the path, and anywhere_ns is time on any location. */
static void add_to_path(struct profile_table *causes, enum activity_kind kind,
                        struct profile_row row)
{
    if (*row.region && kind != ACTIVITY_WAITING)
        add_to(causes, ROW_PATH_REGIONS,
               (struct profile_row){
                   .name = row.region, .total_ns = row.total_ns, .anywhere_ns = row.anywhere_ns});
    row.region = NULL;
    add_to(causes, kind == ACTIVITY_CALL ? ROW_PATH_CALLS : ROW_PATH_FUNCTIONS, row);
}

/* A team counts as its mean thread. */
static void add_beside_path(struct profile_table *causes, const struct location *location,
                            enum activity_kind kind, struct profile_row row)
{
    const bool is_shared =
        location->facts->in_team && kind != ACTIVITY_CALL && kind < ACTIVITY_STARTING;
    row.anywhere_ns = row.total_ns / (is_shared ? location->rank->team_size : 1);
    row.total_ns = 0;
    add_to_path(causes, kind, row);
}

/* All calls count as one activity, and a region stands in for functions that are not known. */
static struct profile_row in_outline(enum activity_kind kind, struct profile_row row)
{
    if (kind == ACTIVITY_CALL)
        row.name = NAME_MPI;
    else if (kind == ACTIVITY_OUTSIDE && *row.region)
        row.name = row.region;
    return (struct profile_row){.name = row.name, .total_ns = row.total_ns};
}

static void add_to_phase(struct profile_table *causes, const char *phase, enum activity_kind kind,
                         struct profile_row row)
{
    if (*row.region)
        add_to(causes, ROW_PHASE_ACTIVITIES,
               (struct profile_row){.name = row.region,
                                    .phase = phase,
                                    .activity_kind = "region",
                                    .total_ns = row.total_ns});
    if (kind == ACTIVITY_WAITING)
        add_to(causes, ROW_PHASES, (struct profile_row){.name = phase, .total_ns = row.total_ns});
    const char *sort = kind == ACTIVITY_CALL ? "call" : "function";
    add_to(causes, ROW_PHASE_ACTIVITIES,
           (struct profile_row){.name = row.name,
                                .phase = phase,
                                .activity_kind = kind == ACTIVITY_WAITING ? "waiting" : sort,
                                .total_ns = row.total_ns});
}

/* Whether the time is neither work nor a loss. */
static bool is_idling(const struct location *location, enum activity_kind kind, const char *name)
{
    return location->is_relay || (kind == ACTIVITY_WAITING && strcmp(name, NAME_ASLEEP) == 0) ||
           (thread_is_helper(location->facts) && strcmp(name, NAME_OFF_CPU) == 0);
}

static void add_answer(void *context, enum activity_kind kind, struct profile_row row)
{
    struct survey *survey = context;
    struct profile_table *causes = &survey->analysis->facts->causes;
    struct profile_row outline = in_outline(kind, row);
    survey->is_idling = is_idling(survey->location, kind, row.name);
    if (survey->profile->kind == PROFILE_WHOLE && survey->location->slices)
        return;
    if (survey->profile->kind == PROFILE_PATH) {
        add_to_path(causes, kind, row);
    } else if (survey->is_idling) {
        return;
    } else if (kind >= ACTIVITY_STARTING) {
        if ((survey->profile->kind == PROFILE_WHOLE || survey->profile->kind == PROFILE_SCALED) &&
            !survey->location->facts->thread)
            add_beside_path(causes, survey->location, kind, row);
    } else if (survey->profile->kind == PROFILE_PHASE) {
        add_to_phase(causes, rank_region_name(survey->location->rank, survey->profile->group.path),
                     kind, row);
    } else if (survey->profile->kind == PROFILE_BIN) {
        outline.bin = survey->profile->group.path;
        outline.max_ns = outline.total_ns;
        add_to(causes, ROW_UTILIZATION, outline);
    } else {
        add_to(&survey->activities, ROW_RANK_ACTIVITIES, outline);
        add_beside_path(causes, survey->location, kind, row);
    }
}

static void add_context(void *context, uint64_t calling_context, uint64_t ns)
{
    struct survey *survey = context;
    if (survey->profile->kind == PROFILE_PATH)
        contexts_add_time(&survey->analysis->facts->contexts, calling_context, CONTEXT_PATH, ns);
    else if (survey->profile->kind == PROFILE_WHOLE && !survey->is_idling)
        culprits_add_time(&survey->blame.culprits, calling_context, survey->location->rank->number,
                          ns);
}

static void add_rank_on_path(struct profile_table *causes, uint32_t rank,
                             const struct profile *path)
{
    ARRAY_EACH (const struct activity_time, time, &path->times)
        if (time->ns)
            profile_table_add_of(causes,
                                 (struct profile_row){.kind = ROW_PATH_RANKS, .total_ns = time->ns},
                                 rank, 0);
}

static void add_sweep(struct survey *survey, const struct sweep *sweep)
{
    const struct location *location = survey->location = sweep->activities.location;
    const struct profile *whole = profile_at(&sweep->profiles, PROFILE_WHOLE);
    blame_add_sweep(&survey->blame, sweep);
    TABLE_EACH (const struct profile, profile, &sweep->profiles.all) {
        survey->profile = profile;
        if (profile->kind != PROFILE_LATE && profile->kind != PROFILE_WAITER)
            profile_divide(&sweep->activities, profile, whole,
                           &(struct profile_visitor){add_answer, survey, add_context});
        if (profile->kind == PROFILE_PATH)
            add_rank_on_path(&survey->analysis->facts->causes, location->rank->number, profile);
    }
    TABLE_EACH (const struct path_region, region, &sweep->path_regions)
        add_to(&survey->analysis->facts->causes, ROW_PATH_REGIONS,
               (struct profile_row){.name = rank_region_name(location->rank, region->identity),
                                    .calls = region->count});
    TABLE_EACH (const struct top_region, top, &sweep->top_regions) {
        if (location->is_relay || thread_is_helper(location->facts))
            break;
        struct profile_row row = {.name = rank_region_name(location->rank, top->identity),
                                  .calls = !location->facts->in_team,
                                  .total_ns = location->facts->in_team
                                                  ? top->busy_ns / location->rank->team_size
                                                  : top->useful_ns};
        add_to(&survey->top_regions, ROW_TOP_REGIONS_BUSY, row);
        if (!top->ns)
            continue;
        row.calls = 1;
        row.total_ns = top->ns;
        add_to(&survey->top_regions, ROW_TOP_REGIONS, row);
        row.total_ns = top->useful_ns;
        add_to(&survey->top_regions, ROW_TOP_REGIONS_USEFUL, row);
    }
}

static void survey_location(void *context, struct location *location)
{
    struct survey *survey = context;
    struct sweep sweep;
    location->shuffle = &survey->blame.shuffle;
    if (sweep_location(&sweep, location, &survey->input))
        add_sweep(survey, &sweep);
    sweep_free(&sweep);
}

static void survey_rank(void *context, uint32_t rank)
{
    struct survey *survey = context;
    struct profile_table *causes = &survey->analysis->facts->causes;
    profile_table_move_largest(causes, &survey->activities, MAX_ACTIVITIES_PER_RANK, rank);
    TABLE_EACH (struct profile_row, row, &survey->top_regions.rows)
        row->total_ns /= MAX(row->calls, 1); /* The mean of the locations that were in it. */
    profile_table_add_rank(causes, &survey->top_regions, rank);
    table_free(&survey->top_regions.rows);
}

static void explain_waits(const struct analysis *analysis, struct spool *waits)
{
    struct survey survey = {analysis};
    sweep_input_open(&survey.input, analysis, waits);
    profile_table_init(&survey.activities);
    profile_table_init(&survey.top_regions);
    blame_open(&survey.blame, analysis);
    locations_each(analysis, survey_location, survey_rank, &survey);
    sweep_input_close(&survey.input);
    blame_settle(&survey.blame);
    profile_table_free(&survey.activities);
    profile_table_free(&survey.top_regions);
}

struct day_offsets {
    const struct timeline *timeline;
    uint64_t most, least_negated; /* Of the time of day at the timeline's zero. */
};

static void add_day_offsets(void *context, struct rank *rank)
{
    struct day_offsets *offsets = context;
    const struct anchor origin = rank_origin(rank);
    ARRAY_EACH (const struct anchor, anchor, &rank->anchors) {
        const uint64_t ns = day_clock_at(origin, origin, *anchor).day_ns -
                            (uint64_t)timeline_ns(offsets->timeline, rank->number, anchor->ticks);
        offsets->most = MAX(offsets->most, ns);
        offsets->least_negated = MAX(offsets->least_negated, ~ns);
    }
}

/* Collective. */
static uint64_t slice_skew_ns(const struct timeline *timeline, struct worker *worker)
{
    struct day_offsets offsets = {timeline};
    if (timeline->domains.count < 2)
        return 0;
    own_ranks_each(worker, rank_load, add_day_offsets, &offsets);
    const uint64_t most = exchange_max(worker->exchange, offsets.most);
    return MIN(most - ~exchange_max(worker->exchange, offsets.least_negated), MAX_NS);
}

static struct analysis share_analysis(struct run_facts *facts, struct worker *worker)
{
    struct analysis analysis = {worker, facts, .estimates = is_thinned(&worker->thinning)};
    int64_t whole_from_ns = 0;
    bool finalized = worker_is_root(worker);
    for (size_t i = 0; worker_is_root(worker) && i < facts->ranks.count; i++) {
        const struct rank_row *row = array_at(&facts->ranks, i);
        finalized &= row->whole && row->traced_to_end;
        if (row->readable)
            analysis_add_rank(&analysis, row->rank, row->end_ticks, row->recorded_ticks);
        if (row->whole_from_ticks)
            whole_from_ns =
                MAX(whole_from_ns, timeline_ns(&facts->timeline, row->rank, row->whole_from_ticks));
    }
    analysis_agree(&analysis);
    analysis.finalized = exchange_max(worker->exchange, finalized);
    if (analysis.estimates)
        analysis.whole_from_ns =
            worker->run->thinned
                ? analysis.wall_ns
                : MIN(exchange_max(worker->exchange, (uint64_t)whole_from_ns), analysis.wall_ns);
    analysis.slice_skew_ns = analysis.estimates ? slice_skew_ns(&facts->timeline, worker) : 0;
    facts->thinning = worker->thinning;
    facts->whole_from_ns = analysis.whole_from_ns;
    return analysis;
}

static bool any_rank_has_syncs(const struct run_facts *facts, struct worker *worker)
{
    bool any = false;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        any |= row->has_syncs != 0;
    return exchange_max(worker->exchange, any);
}

/* Leaves the rows of all workers on worker 0, and none on the others. */
static enum outcome gather_rows(struct run_facts *facts, struct worker *worker)
{
    exchange_reduce(worker->exchange, &profile_table_reduction, &facts->causes);
    if (worker_is_root(worker))
        profile_table_sort(&facts->causes);
    else
        profile_table_free(&facts->causes);
    return worker_agree(worker);
}

enum outcome summarize_causes(struct run_facts *facts, struct worker *worker, struct edges *edges)
{
    const struct analysis analysis = share_analysis(facts, worker);
    struct spool waits;
    spool_open(&waits, worker, sizeof(struct wait_span));
    if (any_rank_has_syncs(facts, worker))
        thread_edges_add(edges, worker);
    edges_deal(edges, &analysis);
    waits_find(&analysis, &edges->for_waits, &waits);
    sorter_close(&edges->for_waits);

    enum outcome outcome = gather_rows(facts, worker);
    facts->has_waits = outcome == OUTCOME_DONE;
    if (facts->has_waits && facts->legs) {
        critical_path_find(&analysis, &waits, facts->legs);
        outcome = worker_agree(worker);
    } else if (facts->has_waits) {
        if (facts->scope)
            waits_narrow(&analysis, facts->scope, &waits);
        explain_waits(&analysis, &waits);
        outcome = gather_rows(facts, worker);
        facts->has_causes = outcome == OUTCOME_DONE;
    }
    spool_close(&waits);
    return outcome;
}
