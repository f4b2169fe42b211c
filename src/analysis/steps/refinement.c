#include "analysis/steps/refinement.h"

#include "analysis/model/own_ranks.h"
#include "trace/thinner.h"
#include "util/timing.h"
#include "util/whole.h"

#define SLOW_NS_PER_EVENT 300.0 /* Twice what the analysis takes where every other call waits. */
#define SCRATCH_BYTES_PER_EVENT 12
#define FIRST_PART (1.0 / 16) /* Of the time, and of the events. */
#define USED_PART 0.7         /* Of the time that is left, since the next round may be slower. */

/* Half of the events go to the slices, and up to half to those around long calls. */
#define SLICED_PART 0.75 /* At most. It is rounded down to a power of two. */
#define EVENTS_PER_SLICE 256
#define EVENTS_PER_LANDMARK 64
#define MIN_SLICES 32
#define MAX_SLICES 1024
#define MIN_LANDMARKS 64

#define SHARE_UNIT 1e15

void refinement_add_rank(struct refinement *refinement, const struct rank *rank)
{
    uint64_t events = 0;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        events += thread->total.events;
    refinement->events += rank->most_events ? events : 0;
    refinement->stored_events += MIN(events, rank->most_events);
    refinement->run_ns =
        MAX(refinement->run_ns, rank_ns(rank, rank->end_ticks - rank->process.origin_ticks));
    thinning_intersect(&refinement->stored, &rank->thinning);
}

struct round {
    struct refinement *refinement;
    struct worker *worker;
    struct thinning_record thinning;
    uint64_t long_events;
    struct buffer blocks;
};

static void store_blocks(struct round *round)
{
    if (round->blocks.size)
        scratch_append(&round->refinement->file, round->blocks.data, round->blocks.size);
    if (round->blocks.failed)
        error_set(&round->worker->error, "the analysis ran out of memory");
    round->blocks.size = 0;
}

static void thin_rank(void *context, struct rank *rank)
{
    struct round *round = context;
    struct refinement *refinement = round->refinement;
    struct thinned_rank place = {rank->number, refinement->file.size};
    struct reader *reader = reader_open(round->worker->run, rank->number, &(struct error){0});
    struct thinner *thinner =
        thinner_create((struct thinning_aim){round->thinning, rank_origin(rank), refinement->run_ns,
                                             round->long_events},
                       &round->blocks);
    for (const struct block *block;
         reader && thinner && worker_may_go_on(round->worker) && (block = reader_next(reader));) {
        const struct chunk *chunk = block->kind == BLOCK_EVENTS ? reader_chunk(reader) : NULL;
        if (chunk)
            thinner_add(thinner, chunk, block->anchor);
        if (round->blocks.size >= SPILL_SLOT_BYTES)
            store_blocks(round);
    }
    if (reader && thinner) {
        const struct thinning_record kept = thinner_finish(thinner);
        thinning_intersect(&round->worker->thinning, &kept);
        refinement->kept_events += thinner_kept(thinner);
        store_blocks(round);
        place.to_bytes = refinement->file.size;
        table_put(&refinement->thinned.ranks, &place);
        rank->damage = rank->damage ? rank->damage : reader_damage(reader);
    }
    thinner_destroy(thinner);
    reader_close(reader);
}

static void forget_round(struct refinement *refinement)
{
    if (refinement->file.run)
        scratch_close(&refinement->file);
    table_free(&refinement->thinned.ranks);
}

static void begin_round(struct refinement *refinement, struct worker *worker, struct run *run,
                        double share)
{
    const int64_t start_ns = monotonic_ns();
    forget_round(refinement);
    run->thinned = NULL;
    worker->thinning = refinement->stored;
    refinement->share = share;
    if (share >= 1)
        return;
    const uint64_t ranks = MAX(worker->end_rank - worker->first_rank, 1);
    const uint64_t each = exchange_max(
        worker->exchange, whole_up_to(share * (double)refinement->events / (double)ranks, MAX_NS));
    struct round round = {refinement, worker, refinement->stored,
                          MAX(each / 2 / EVENTS_PER_LANDMARK, MIN_LANDMARKS)};
    thinning_narrow(&round.thinning, refinement->run_ns, share * SLICED_PART,
                    MIN(MAX(each / EVENTS_PER_SLICE, MIN_SLICES), MAX_SLICES));
    refinement->kept_events = 0;
    refinement->file = scratch_for(run, &worker->error);
    refinement->thinned.ranks = TABLE_OF(struct thinned_rank, 1);
    own_ranks_each(worker, rank_load, thin_rank, &round);
    buffer_free(&round.blocks);
    worker_agree_on_thinning(worker);
    refinement->thinned.descriptor = refinement->file.descriptor;
    run->thinned = &refinement->thinned;
    refinement->thinning_ns = monotonic_ns() - start_ns;
}

/* Collective. The share that the worker with the least room can take. */
static double agree_on_share(const struct refinement *refinement, struct worker *worker,
                             double all_events, double some_events)
{
    const uint64_t scratch_bytes = worker->run->max_scratch_bytes;
    const double most =
        scratch_bytes ? (double)scratch_bytes / SCRATCH_BYTES_PER_EVENT : (double)MAX_NS;
    const double share = (double)refinement->stored_events <= MIN(all_events, most)
                             ? 1
                             : MIN(MIN(some_events, most) / (double)refinement->events, 0.9);
    const uint64_t lacking = whole_up_to((1 - share) * SHARE_UNIT, (uint64_t)SHARE_UNIT);
    return 1 - (double)exchange_max(worker->exchange, lacking) / SHARE_UNIT;
}

static double left_ns(const struct worker *worker)
{
    return (double)worker->deadline_ns - (double)monotonic_ns();
}

static void agree_on_stored(struct refinement *refinement, struct worker *worker)
{
    worker->thinning = refinement->stored;
    worker_agree_on_thinning(worker);
    refinement->stored = worker->thinning;
}

void refinement_take(struct refinement *refinement, struct worker *worker, struct run *run,
                     double sliced_share)
{
    agree_on_stored(refinement, worker);
    refinement->run_ns = exchange_max(worker->exchange, refinement->run_ns);
    begin_round(refinement, worker, run, MIN(1.01 * sliced_share / SLICED_PART, 0.9));
}

void refinement_begin(struct refinement *refinement, struct worker *worker, struct run *run)
{
    agree_on_stored(refinement, worker);
    const double events = left_ns(worker) / SLOW_NS_PER_EVENT;
    const double stored = (double)refinement->stored_events;
    const double share =
        agree_on_share(refinement, worker, events,
                       stored <= events ? stored : FIRST_PART * MIN(2 * events, stored));
    if (share < 1)
        refinement->run_ns = exchange_max(worker->exchange, refinement->run_ns);
    begin_round(refinement, worker, run, share);
}

void refinement_start_clock(struct refinement *refinement)
{
    refinement->began_ns = monotonic_ns();
}

bool refinement_go_on(struct refinement *refinement, struct worker *worker, struct run *run)
{
    if (refinement->share >= 1)
        return false;
    const double took_ns = (double)MAX(monotonic_ns() - refinement->began_ns, 1);
    const double usable_ns = USED_PART * left_ns(worker);
    const double aimed = refinement->share * (double)refinement->events;
    const double share =
        agree_on_share(refinement, worker, (double)refinement->kept_events * usable_ns / took_ns,
                       aimed * (usable_ns - (double)refinement->thinning_ns) / took_ns);
    if (share < 1 && share < 2 * refinement->share)
        return false;
    begin_round(refinement, worker, run, share);
    return true;
}

void refinement_free(struct refinement *refinement)
{
    forget_round(refinement);
}
