#include "analysis/waits/location.h"

#include "analysis/model/own_ranks.h"
#include "analysis/profile/poll_loops.h"
#include "analysis/symbols/fork_search.h"
#include "util/common.h"

#define MAX_QUICK_TICKS (UINT64_C(1) << 52)

struct filter {
    struct location *location;
    void (*visit)(void *context, const struct event *event);
    chunk_visitor *visit_chunk;
    void *context;
    bool in_nested_call;
};

struct tour {
    const struct analysis *analysis;
    void (*visit)(void *context, struct location *location);
    void (*rank_done)(void *context, uint32_t rank);
    void *context;
};

static void keep_later(uint64_t *latest_ns, uint64_t *latest_rank, int64_t ns, uint64_t rank)
{
    if (ns > (int64_t)*latest_ns) {
        *latest_ns = (uint64_t)ns;
        *latest_rank = rank;
    }
}

void analysis_add_rank(struct analysis *analysis, uint64_t rank, uint64_t end_ticks,
                       uint64_t recorded_ticks)
{
    const struct timeline *timeline = &analysis->facts->timeline;
    keep_later(&analysis->wall_ns, &analysis->last_rank, timeline_ns(timeline, rank, end_ticks),
               rank);
    keep_later(&analysis->recorded_ns, &analysis->last_recorder,
               timeline_ns(timeline, rank, recorded_ticks), rank);
}

static void agree_on_latest(struct exchange *exchange, uint64_t *ns, uint64_t *rank)
{
    const uint64_t own_ns = *ns;
    *ns = exchange_max(exchange, own_ns);
    *rank = MAX_RANKS - exchange_max(exchange, own_ns == *ns ? MAX_RANKS - *rank : 0);
}

void analysis_agree(struct analysis *analysis)
{
    struct exchange *exchange = analysis->worker->exchange;
    agree_on_latest(exchange, &analysis->wall_ns, &analysis->last_rank);
    agree_on_latest(exchange, &analysis->recorded_ns, &analysis->last_recorder);
}

uint64_t clock_read_slowly(const struct analysis *analysis, struct clock_reader *clock,
                           uint64_t rank, uint64_t ticks)
{
    const struct timeline *timeline = &analysis->facts->timeline;
    const struct fit_piece piece = timeline_piece(timeline, rank, ticks);
    const uint64_t end_ticks = piece.first_ticks + piece.length_ticks;
    const uint64_t length_ticks =
        MIN(end_ticks - MIN(piece.base.ticks, end_ticks), MAX_QUICK_TICKS);
    const bool is_tame =
        piece.ns_per_tick >= 0 && piece.ns_per_tick * (double)length_ticks < (double)MAX_NS;
    *clock = (struct clock_reader){rank,
                                   timeline_domain(timeline, rank),
                                   is_tame ? length_ticks : 0,
                                   analysis->wall_ns,
                                   piece.base,
                                   piece.ns_per_tick};
    const int64_t ns = piece_ns(&piece, ticks);
    return ns < 0 ? 0 : MIN((uint64_t)ns, analysis->wall_ns);
}

static void visit_locations(void *context, struct rank *rank)
{
    const struct tour *tour = context;
    forks_search(rank, tour->analysis->worker->run, &tour->analysis->facts->symbols);
    polling_judge(rank, tour->analysis->worker->run, &tour->analysis->facts->symbols);
    const struct analysis *analysis = tour->analysis;
    SCOPED(chosen_time) slices =
        chosen_slices(&analysis->worker->thinning, &analysis->facts->timeline, rank,
                      (int64_t)analysis->whole_from_ns);
    TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
        if (facts->thread && !thread_takes_part(facts))
            continue;
        struct location location = {tour->analysis,
                                    rank,
                                    facts,
                                    location_id(rank->number, facts->thread),
                                    rank_is_relay(rank, facts->thread),
                                    &(struct clock_reader){0},
                                    analysis->estimates ? &slices : NULL};
        tour->visit(tour->context, &location);
        if (location.samples_open)
            spool_close(&location.samples);
    }
    tour->rank_done(tour->context, rank->number);
}

void locations_each(const struct analysis *analysis,
                    void (*visit)(void *context, struct location *location),
                    void (*rank_done)(void *context, uint32_t rank), void *context)
{
    own_ranks_each(analysis->worker, rank_load_totals, visit_locations,
                   &(struct tour){analysis, visit, rank_done, context});
}

uint64_t location_start_ns(const struct location *location)
{
    const struct thread_facts *facts = location->facts;
    if (!facts->thread || facts->is_team_worker)
        return location_ns(location, location->rank->process.start_ticks);
    return location_ns(location, thread_born_ticks(facts));
}

static void filter_event(void *context, const struct event *event)
{
    struct filter *filter = context;
    const struct signature *signature = event->signature;
    if (!(signature->flags & FLAG_PART))
        filter->in_nested_call = signature->flags & FLAG_NESTED && kind_is_call(signature->kind);
    if (!filter->in_nested_call || filter->location->with_nested)
        filter->visit(filter->context, event);
}

static void filter_chunk(void *context, const struct chunk *chunk, struct event *latest)
{
    struct filter *filter = context;
    uint32_t flags = filter->in_nested_call ? FLAG_NESTED : 0;
    for (uint32_t i = 0; i < chunk->signature_count; i++)
        flags |= chunk->signatures[i].flags;
    if (flags & FLAG_NESTED && !filter->location->with_nested)
        walk_chunk(chunk, latest, filter_event, filter);
    else
        filter->visit_chunk(filter->context, chunk, latest);
}

static bool keep_reading(void *context)
{
    struct location *location = ((struct filter *)context)->location;
    if (location->shuffle)
        shuffle_poll(location->shuffle);
    return worker_may_go_on(location->analysis->worker);
}

void location_walk(struct location *location,
                   void (*visit)(void *context, const struct event *event),
                   chunk_visitor *visit_chunk, void *context)
{
    struct filter filter = {location, visit, visit_chunk, context};
    thread_walk_events(
        location->analysis->worker->run, location->rank, location->facts,
        &(struct walker){filter_event, keep_reading, &filter, .visit_chunk = filter_chunk});
}

static void keep_sample(void *context, const struct sample *sample)
{
    struct location *location = context;
    const bool is_taken = sample->kind == SAMPLE_APPLICATION ||
                          (sample->kind == SAMPLE_BLOCKED && location->contexts);
    if (sample->thread == location->facts->thread && is_taken && sample->depth && sample->ticks)
        spool_put(&location->samples,
                  &(struct location_sample){
                      location_ns(location, sample->ticks), sample->cpu_ns,
                      location->contexts ? sampled_contexts_see(location->contexts, sample) : 0});
}

bool location_take_sample_slowly(struct location *location, uint64_t before_ns,
                                 struct location_sample *sample)
{
    if (UNLIKELY(!location->samples_open)) {
        struct worker *worker = location->analysis->worker;
        location->samples_open = true;
        spool_open(&location->samples, worker, sizeof *sample);
        thread_walk_samples(worker->run, location->rank, location->facts, keep_sample, location);
        location->reader = spool_read_all(&location->samples);
        location->next_sample = spool_next(location->reader);
    }
    location->no_sample_before_ns = location->next_sample ? location->next_sample->ns : UINT64_MAX;
    if (!location->next_sample || location->next_sample->ns >= before_ns)
        return false;
    *sample = *location->next_sample;
    location->next_sample = spool_next(location->reader);
    return true;
}
