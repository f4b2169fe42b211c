#include "analysis/strand.h"

#include "analysis/own_ranks.h"
#include "analysis/working_polls.h"
#include "util/common.h"

#define MOST_QUICK_TICKS (UINT64_C(1) << 52)

struct filter {
    struct strand *strand;
    void (*visit)(void *context, const struct event *event);
    chunk_visitor *visit_chunk;
    void *context;
    bool in_nested_call;
};

struct tour {
    const struct scene *scene;
    void (*visit)(void *context, struct strand *strand);
    void (*rank_done)(void *context, uint32_t rank);
    void *context;
};

uint64_t clock_read_slowly(const struct scene *scene, struct clock_reader *clock, uint64_t rank,
                           uint64_t ticks)
{
    const struct timeline *timeline = &scene->summary->timeline;
    const struct fit_piece piece = timeline_piece(timeline, rank, ticks);
    const uint64_t end_ticks = piece.first_ticks + piece.length_ticks;
    const uint64_t length_ticks =
        LESSER(end_ticks - LESSER(piece.base.ticks, end_ticks), MOST_QUICK_TICKS);
    const bool is_tame =
        piece.ns_per_tick >= 0 && piece.ns_per_tick * (double)length_ticks < (double)MOST_NS;
    *clock = (struct clock_reader){timeline_domain(timeline, rank), is_tame ? length_ticks : 0,
                                   piece.base, piece.ns_per_tick};
    const int64_t ns = piece_ns(&piece, ticks);
    return ns < 0 ? 0 : LESSER((uint64_t)ns, scene->wall_ns);
}

static void visit_strands(void *context, struct rank *rank)
{
    const struct tour *tour = context;
    polling_judge(rank, tour->scene->worker->run, &tour->scene->summary->symbols);
    TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
        if (facts->thread && !thread_takes_part(facts))
            continue;
        struct strand strand = {tour->scene,
                                rank,
                                facts,
                                strand_id(rank->number, facts->thread),
                                rank_is_relay(rank, facts->thread),
                                &(struct clock_reader){0}};
        tour->visit(tour->context, &strand);
        if (strand.samples_open)
            spool_close(&strand.samples);
    }
    tour->rank_done(tour->context, rank->number);
}

void strands_each(const struct scene *scene, void (*visit)(void *context, struct strand *strand),
                  void (*rank_done)(void *context, uint32_t rank), void *context)
{
    own_ranks_each(scene->worker, rank_load_totals, visit_strands,
                   &(struct tour){scene, visit, rank_done, context});
}

uint64_t strand_start_ns(const struct strand *strand)
{
    const struct thread_facts *facts = strand->facts;
    if (!facts->thread)
        return strand_ns(strand, strand->rank->process.start_ticks);
    return strand_ns(strand, thread_born_ticks(facts));
}

static void filter_event(void *context, const struct event *event)
{
    struct filter *filter = context;
    const struct signature *signature = event->signature;
    if (!(signature->flags & FLAG_PART))
        filter->in_nested_call = signature->flags & FLAG_NESTED && kind_is_call(signature->kind);
    if (!filter->in_nested_call)
        filter->visit(filter->context, event);
}

static void filter_chunk(void *context, const struct chunk *chunk, struct event *latest)
{
    struct filter *filter = context;
    uint32_t flags = filter->in_nested_call ? FLAG_NESTED : 0;
    for (uint32_t i = 0; i < chunk->signature_count; i++)
        flags |= chunk->signatures[i].flags;
    if (flags & FLAG_NESTED)
        walk_chunk(chunk, latest, filter_event, filter);
    else
        filter->visit_chunk(filter->context, chunk, latest);
}

static bool keep_reading(void *context)
{
    struct strand *strand = ((struct filter *)context)->strand;
    if (strand->shuffle)
        shuffle_poll(strand->shuffle);
    return worker_may_go_on(strand->scene->worker);
}

void strand_walk(struct strand *strand, void (*visit)(void *context, const struct event *event),
                 chunk_visitor *visit_chunk, void *context)
{
    struct filter filter = {strand, visit, visit_chunk, context};
    thread_walk_events(
        strand->scene->worker->run, strand->rank, strand->facts,
        &(struct walker){filter_event, keep_reading, &filter, .visit_chunk = filter_chunk});
}

static void keep_sample(void *context, const struct sample *sample)
{
    struct strand *strand = context;
    if (sample->thread == strand->facts->thread && sample->kind == SAMPLE_APPLICATION &&
        sample->depth && sample->ticks)
        spool_put(&strand->samples, &(struct strand_sample){strand_ns(strand, sample->ticks),
                                                            sample->cpu_ns, sample->frames[0]});
}

bool strand_take_sample_slowly(struct strand *strand, uint64_t before_ns,
                               struct strand_sample *sample)
{
    if (UNLIKELY(!strand->samples_open)) {
        struct worker *worker = strand->scene->worker;
        strand->samples_open = true;
        spool_open(&strand->samples, worker, sizeof *sample);
        thread_walk_samples(worker->run, strand->rank, strand->facts, keep_sample, strand);
        strand->reader = spool_read_all(&strand->samples);
        strand->next_sample = spool_next(strand->reader);
    }
    strand->no_sample_before_ns = strand->next_sample ? strand->next_sample->ns : UINT64_MAX;
    if (!strand->next_sample || strand->next_sample->ns >= before_ns)
        return false;
    *sample = *strand->next_sample;
    strand->next_sample = spool_next(strand->reader);
    return true;
}
