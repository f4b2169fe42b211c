#include "analysis/analysed/build.h"

#include "analysis/analysed/nodes.h"
#include "analysis/engine/exchange_threads.h"
#include "analysis/match/linking.h"
#include "analysis/model/own_ranks.h"
#include "analysis/steps/refinement.h"
#include "analysis/waits/critical_path.h"
#include "analysis/waits/thread_edges.h"

/* Readers hold a block or two of each rank at once. */
#define NODES_OF_ALL_RANKS (1U << 17)
#define MIN_BLOCK_NODES 256U
#define MAX_BLOCK_NODES 2048U

struct job {
    struct analysed *trace;
    pthread_mutex_t lock; /* Of the trace's file. */
    bool is_part;         /* Each worker has a trace of its own. */
};

struct joining {
    struct edges edges; /* First, for edges_add_unlinked. */
    enum pruning pruning;
};

static void add_links(void *joining, const struct link_batch *links)
{
    edges_add_links(joining, links);
}

static void add_instance(void *joining, const struct instance *instance)
{
    edges_add_instance(joining, instance);
}

/* Epochs are matched by counting, which a copy that lacks the first ones cannot do. */
static void add_handover(void *context, const struct handover *handover)
{
    struct joining *joining = context;
    if (joining->pruning != PRUNED_START || !handover->giver ||
        handover->giver->kind > HANDOVER_COMPLETE)
        edges_add_handover(&joining->edges, handover);
}

struct survey {
    struct analysis *analysis;
    uint64_t whole_ranks;
    bool has_handovers, has_syncs;
};

static void survey_rank(void *context, struct rank *rank)
{
    struct survey *survey = context;
    survey->whole_ranks += rank->ended && !rank->damage && !rank->limited;
    survey->has_handovers |= rank_has_handovers(rank);
    survey->has_syncs |= rank_has_syncs(rank);
    thinning_intersect(&survey->analysis->worker->thinning, &rank->thinning);
    analysis_add_rank(survey->analysis, rank->number, rank->end_ticks, rank_recorded_ticks(rank));
}

/* `has_handovers` becomes that of all workers. */
static struct survey survey_run(struct analysis *analysis)
{
    struct worker *worker = analysis->worker;
    struct exchange *exchange = worker->exchange;
    struct survey own = {analysis};
    own_ranks_each(worker, rank_load_totals, survey_rank, &own);
    analysis_agree(analysis);
    worker_agree_on_thinning(worker);
    analysis->finalized =
        !exchange_max(exchange, own.whole_ranks != worker->end_rank - worker->first_rank);
    own.has_handovers = exchange_max(exchange, own.has_handovers);
    return own;
}

static void find_edges(struct analysis *analysis, struct joining *joining)
{
    struct worker *worker = analysis->worker;
    struct run_facts *facts = analysis->facts;
    const struct survey survey = survey_run(analysis);
    linking_run(worker,
                &(struct link_visitor){add_links, NULL, add_instance, joining, edges_add_unlinked},
                &facts->warnings);
    if (survey.has_syncs)
        thread_edges_add(&joining->edges, worker);
    if (survey.has_handovers) {
        struct sorter parties;
        handovers_gather(worker, &facts->timeline, &parties);
        handovers_join(&facts->timeline, &parties,
                       &(struct handover_visitor){add_handover, joining});
    }
    edges_deal(&joining->edges, analysis);
}

/* Workers own rising ranks, so they take turns. */
static void join_lists(struct analysed *trace, struct exchange *exchange, struct node_lists *own)
{
    exchange_take_relay(exchange, 0);
    ARRAY_EACH (struct analysed_rank, rank, &own->ranks) {
        rank->first_location += trace->locations.count;
        array_push(&trace->ranks, rank);
    }
    ARRAY_EACH (struct analysed_location, location, &own->locations) {
        location->first += trace->nodes;
        location->first_block += trace->blocks.count;
        array_push(&trace->locations, location);
    }
    ARRAY_EACH (struct analysed_block, block, &own->blocks) {
        block->first += trace->nodes;
        array_push(&trace->blocks, block);
    }
    trace->nodes += own->nodes;
    exchange_pass_relay(exchange, 0);
}

/* A pruned copy lacks causes, so it gets no waits. */
static void analyse(struct job *job, struct analysis *analysis)
{
    struct analysed *trace = job->trace;
    struct worker *worker = analysis->worker;
    struct joining joining = {.pruning = trace->source.pruning};
    struct spool waits;
    struct sorter legs;
    edges_open(&joining.edges, worker, &analysis->facts->timeline);
    joining.edges.keeps_all = true;
    spool_open(&waits, worker, sizeof(struct wait_span));
    find_edges(analysis, &joining);
    if (!joining.pruning) {
        waits_find(analysis, &joining.edges.for_waits, &waits);
        critical_path_find(analysis, &waits, &legs);
    }
    sorter_close(&joining.edges.for_waits);
    struct node_lists lists;
    struct exchange alone = EXCHANGE_ALONE;
    struct exchange *sharers = job->is_part ? &alone : worker->exchange;
    nodes_write(&(struct node_input){trace, sharers, &job->lock, analysis, &joining.edges.all,
                                     &waits, joining.pruning ? NULL : &legs},
                &lists);
    if (!joining.pruning)
        sorter_close(&legs);
    spool_close(&waits);
    edges_close(&joining.edges);
    join_lists(trace, sharers, &lists);
    node_lists_free(&lists);
}

static void add_to_refinement(void *refinement, struct rank *rank)
{
    refinement_add_rank(refinement, rank);
}

/* The workers only read the symbols' tables, and each keeps new names in a pool of its own. */
static void work(struct exchange *exchange, void *context)
{
    struct job *job = context;
    const struct analysed_source *source = &job->trace->source;
    struct run steady = *source->run;
    steady.numbering = &source->symbols->numbering;
    steady.views = rank_views_create();
    struct worker worker = worker_for(&steady, exchange, 0);
    if (source->deadline_ns)
        worker.deadline_ns = source->deadline_ns;
    if (job->is_part)
        job->trace->first_rank = worker.first_rank;
    struct run_facts facts;
    facts_init(&facts);
    timeline_copy(&facts.timeline, source->timeline);
    facts.symbols = *source->symbols;
    facts.symbols.pool = (struct pool){0};
    SCOPED(refinement) refinement = {0};
    if (source->sliced_share > 0) {
        own_ranks_each(&worker, rank_load_totals, add_to_refinement, &refinement);
        refinement_take(&refinement, &worker, &steady, source->sliced_share);
    }
    enum outcome outcome = worker_agree(&worker);
    if (outcome == OUTCOME_DONE) {
        analyse(job, &(struct analysis){&worker, &facts});
        outcome = worker_agree(&worker);
    }
    if (outcome != OUTCOME_DONE && (job->is_part || worker_is_root(&worker)))
        error_set(job->trace->error, "%s",
                  outcome == OUTCOME_LATE ? "time ran out" : worker.error.text);
    pool_free(&facts.symbols.pool);
    symbols_init(&facts.symbols);
    facts_free(&facts);
    rank_views_destroy(steady.views);
}

static uint64_t block_nodes_for(const struct run *run)
{
    return MIN(MAX(NODES_OF_ALL_RANKS / run->ranks, MIN_BLOCK_NODES), MAX_BLOCK_NODES);
}

void analysed_build(struct analysed *trace)
{
    trace->block_nodes = block_nodes_for(trace->source.run);
    exchange_run_threads(MAX(trace->source.workers, 1), work,
                         &(struct job){trace, PTHREAD_MUTEX_INITIALIZER});
}

void analysed_build_part(struct analysed *part, struct exchange *exchange)
{
    part->block_nodes = block_nodes_for(part->source.run);
    work(exchange, &(struct job){part, PTHREAD_MUTEX_INITIALIZER, true});
}
