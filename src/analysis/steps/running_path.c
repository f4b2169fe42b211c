#include "analysis/steps/running_path.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/match/carry.h"
#include "analysis/match/handovers.h"
#include "analysis/steps/steps.h"
#include "analysis/waits/critical_path.h"
#include "trace/regions.h"
#include "util/memory.h"

#define KEPT_SYNCS 2

struct followed_thread {
    uint64_t thread;
    struct regions regions;
};

struct running_path {
    struct run run;
    struct rank rank;
    struct carry carry;
    uint64_t read_bytes;
    struct table threads;
    struct profile_table regions; /* This rank's share, over all epochs. */
    bool broken;

    /* Of the present epoch. */
    const struct timeline *timeline;
    struct sorter legs;
    const struct path_leg *leg;
    struct regions *open;
    uint64_t now_ns, next_event;
};

struct running_path *running_path_create(const struct run *run, uint32_t rank)
{
    struct running_path *path = memory_allocate(1, sizeof *path);
    if (!path)
        return NULL;
    path->run = *run;
    rank_init(&path->rank, rank);
    path->carry.collectives = path->carry.handovers = TABLE_OF(struct sequence, 1);
    path->threads = TABLE_OF(struct followed_thread, 1);
    profile_table_init(&path->regions);

    /* Both would take the whole run to judge. */
    path->rank.polls_judged = path->rank.mpe_ids.surveyed = true;
    return path;
}

void running_path_destroy(struct running_path *path)
{
    if (!path)
        return;
    rank_free(&path->rank);
    table_free(&path->carry.receives);
    array_free(&path->carry.lone_sends);
    array_free(&path->carry.lone_receives);
    table_free(&path->carry.collectives);
    table_free(&path->carry.handovers);
    TABLE_EACH (struct followed_thread, thread, &path->threads)
        regions_free(&thread->regions);
    table_free(&path->threads);
    profile_table_free(&path->regions);
    free(path);
}

static int read_epoch(struct running_path *path, struct epoch_end *end, struct error *error)
{
    struct rank *rank = &path->rank;
    path->run.views = rank_views_create();
    if (!path->run.views)
        return error_set(error, "out of memory");
    struct increment increment = {path->read_bytes, end->stream_bytes, end->open_chunks};
    end->open_chunks = (struct buffer){0};
    rank_views_put_increment(path->run.views, rank->number, &increment);
    path->read_bytes = end->stream_bytes;

    table_free(&rank->threads);
    if (rank_read_records(rank, &path->run, error) < 0 ||
        rank_read_totals(rank, &path->run, error) < 0)
        return -1;
    if (rank->limited || rank->damage || is_thinned(&rank->thinning))
        return error_set(error, "the trace of rank %u has ended, or has been thinned",
                         rank->number);
    rank->end_ticks = end->to_ticks;
    TABLE_EACH (struct thread_facts, thread, &rank->threads)
        if (!thread->sampled_from_ticks && rank->process.sample_period_ns)
            thread->sampled_from_ticks = rank->process.start_ticks;
    struct sync_record *syncs = rank->syncs.items;
    for (; rank->syncs.count > KEPT_SYNCS; rank->syncs.count--)
        memmove(syncs, syncs + 1, (rank->syncs.count - 1) * sizeof *syncs);
    return 0;
}

/* Gives the thread's legs, up to then, to its innermost region. */
static void advance(struct running_path *path, uint64_t thread, uint64_t until_ns)
{
    uint64_t ns = 0;
    for (; path->leg && location_thread(path->leg->location) <= thread;
         path->leg = sorter_next(&path->legs)) {
        if (location_thread(path->leg->location) < thread)
            continue;
        const uint64_t from_ns = MAX(path->leg->from_ns, path->now_ns);
        const uint64_t to_ns = path->leg->from_ns + path->leg->length_ns;
        ns += MAX(MIN(to_ns, until_ns), from_ns) - from_ns;
        if (to_ns > until_ns)
            break;
    }
    path->now_ns = MAX(path->now_ns, until_ns);
    const uint64_t region = regions_innermost(path->open);
    if (ns)
        profile_table_add(
            &path->regions,
            (struct profile_row){.name = region ? rank_region_name(&path->rank, region) : "",
                                 .calls = regions_first_visit(path->open),
                                 .total_ns = ns});
}

static void follow_event(void *context, const struct event *event)
{
    struct running_path *path = context;
    const struct signature *signature = event->signature;
    path->next_event = event->id + 1;
    if (signature->kind != EVENT_BEGIN && signature->kind != EVENT_END)
        return;
    const int64_t ns = timeline_ns(path->timeline, path->rank.number, event->enter_ticks);
    advance(path, event_thread(event->id), (uint64_t)MAX(ns, 0));
    if (signature->kind == EVENT_BEGIN)
        regions_begin(path->open, signature->object, event->enter_ticks, false);
    else
        regions_end(path->open, signature->object, event->enter_ticks);
}

static void follow_thread(struct running_path *path, const struct thread_facts *facts)
{
    struct followed_thread *thread = table_get(&path->threads, &facts->thread);
    if (!thread)
        return;
    if (!thread->regions.states.key_words)
        regions_init(&thread->regions);
    path->open = &thread->regions;
    path->now_ns = path->next_event = 0;
    thread_walk_events(&path->run, &path->rank, facts,
                       &(struct walker){follow_event, NULL, path, .with_untimed = true});
    advance(path, facts->thread, UINT64_MAX);
    if (path->next_event)
        table_put(&path->rank.first_new, &(struct first_new){facts->thread, path->next_event});
}

static enum outcome analyse_epoch(struct running_path *path, struct worker *worker,
                                  const struct epoch_end *end)
{
    const struct rank *rank = &path->rank;
    const struct rank_row row = {
        .rank = rank->number,
        .readable = true,
        .clock_domain = rank->process.clock_domain,
        .start_ticks = end->from_ticks ? end->from_ticks : rank->process.start_ticks,
        .end_ticks = end->to_ticks,
        .has_handovers = rank_has_handovers(rank),
        .host = "",
        .cpus = "",
        .cores = "",
    };
    struct run_facts facts;
    facts_init(&facts);
    facts.legs = &path->legs;
    worker->only_rank = &path->rank;
    worker->carry = &path->carry;
    enum outcome outcome = summarize_clocks(&facts, worker, &row);
    if (outcome == OUTCOME_DONE)
        outcome = summarize_events(&facts, worker);

    path->timeline = &facts.timeline;
    path->leg = outcome == OUTCOME_DONE ? sorter_next(&path->legs) : NULL;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (outcome == OUTCOME_DONE)
            follow_thread(path, thread);
    sorter_close(&path->legs);
    facts_free(&facts);
    return outcome;
}

static void share_regions(const struct running_path *path, struct exchange *exchange,
                          struct profile_table *regions)
{
    SCOPED(buffer) packed = {0};
    profile_table_pack(&path->regions, &packed);
    profile_table_reduction.absorb(regions, cursor_over(&packed));
    exchange_reduce(exchange, &profile_table_reduction, regions);
    buffer_clear(&packed);
    profile_table_pack(regions, &packed);
    exchange_broadcast(exchange, &packed);
    table_free(&regions->rows);
    profile_table_reduction.absorb(regions, cursor_over(&packed));
    profile_table_sort(regions);
}

int running_path_extend(struct running_path *path, struct exchange *exchange, struct epoch_end *end,
                        struct profile_table *regions, struct error *error)
{
    const struct run none = {.ranks = exchange->workers};
    struct worker worker = worker_for(path ? &path->run : &none, exchange, 0);
    profile_table_free(regions);
    profile_table_init(regions);
    if (!path || path->broken || !end->stream_bytes)
        error_set(&worker.error, "rank %u has no trace to follow", exchange->worker);
    else
        read_epoch(path, end, &worker.error);

    bool done = worker_agree(&worker) == OUTCOME_DONE && path &&
                analyse_epoch(path, &worker, end) == OUTCOME_DONE;
    if (done) {
        share_regions(path, exchange, regions);
        done = worker_agree(&worker) == OUTCOME_DONE;
    }
    buffer_free(&end->open_chunks);
    if (path) {
        rank_views_destroy(path->run.views);
        path->run.views = NULL;
        path->broken = !done;
    }
    return done ? 0 : error_set(error, "%s", worker.error.text);
}
