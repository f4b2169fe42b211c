#include "analysis/strand.h"

#include "analysis/own_ranks.h"
#include "analysis/working_polls.h"
#include "util/common.h"

struct filter {
    struct strand *strand;
    void (*visit)(void *context, const struct event *event);
    void *context;
    bool in_nested_call;
};

struct tour {
    const struct scene *scene;
    void (*visit)(void *context, struct strand *strand);
    void (*rank_done)(void *context, uint32_t rank);
    void *context;
};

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

static bool keep_reading(void *context)
{
    struct strand *strand = ((struct filter *)context)->strand;
    if (strand->shuffle)
        shuffle_poll(strand->shuffle);
    return worker_may_go_on(strand->scene->worker);
}

void strand_walk(struct strand *strand, void (*visit)(void *context, const struct event *event),
                 void *context)
{
    struct filter filter = {strand, visit, context};
    thread_walk_events(strand->scene->worker->run, strand->rank, strand->facts,
                       &(struct walker){filter_event, keep_reading, &filter});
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
        spool_read(&strand->reader, &strand->samples, spool_cut(&strand->samples));
        strand->next_sample = spool_next(&strand->reader);
    }
    strand->no_sample_before_ns = strand->next_sample ? strand->next_sample->ns : UINT64_MAX;
    if (!strand->next_sample || strand->next_sample->ns >= before_ns)
        return false;
    *sample = *strand->next_sample;
    strand->next_sample = spool_next(&strand->reader);
    return true;
}
