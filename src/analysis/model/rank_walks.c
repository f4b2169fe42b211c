/* The walks through a rank's events, samples and memory use. */

#include "analysis/model/rank.h"

/* Stands between the stream and a walker, where events are hidden or need explaining. */
struct sieve {
    const struct rank *rank;
    const struct walker *walker;
};

static void sift(void *context, const struct event *stored)
{
    const struct sieve *sieve = context;
    const struct first_new *first =
        table_find(&sieve->rank->first_new, &(uint64_t){event_thread(stored->id)});
    if ((first && stored->id < first->event) ||
        (stored->signature->kind == EVENT_COUNTERS && !sieve->walker->with_counters))
        return;
    struct event event = *stored;
    struct explained_event explained;
    if (event.signature->kind == EVENT_NUMBERED)
        mpe_ids_explain(&sieve->rank->mpe_ids, &event, &explained);
    const unsigned kind = event.signature->kind;
    event.untimed =
        kind != EVENT_LIFE && gap_around(&sieve->rank->pauses, event.enter_ticks, event.exit_ticks);
    if (!event.untimed || sieve->walker->with_untimed || kind_nests(kind))
        sieve->walker->visit(sieve->walker->context, &event);
}

static bool go_on_sifting(void *context)
{
    const struct walker *walker = ((struct sieve *)context)->walker;
    return !walker->go_on || walker->go_on(walker->context);
}

static bool walk_rank(struct reader *reader, const struct rank *rank, const struct walker *walker)
{
    if (!rank_has_gaps(rank) && !rank->mpe_ids.used && !rank->first_new.entries.count &&
        !rank->counters.entries.count)
        return walk_events(reader, walker);
    return walk_events(reader,
                       &(struct walker){sift, go_on_sifting, &(struct sieve){rank, walker}});
}

bool rank_walk_events(const struct run *run, struct rank *rank, const struct walker *walker)
{
    mpe_ids_survey(&rank->mpe_ids, &rank->regions, run, rank->number);
    struct error ignored = {0};
    struct reader *reader = reader_open_events(run, rank->number, &ignored);
    bool whole = !reader || walk_rank(reader, rank, walker);
    if (!rank->damage)
        rank->damage = reader ? reader_damage(reader) : "cannot be read";
    reader_close(reader);
    return whole;
}

/* Closes the reader, which may be NULL. */
static void walk_samples(struct reader *reader, const struct rank *rank,
                         void (*visit)(void *context, const struct sample *sample), void *context)
{
    for (const struct block *block; reader && (block = reader_next(reader));) {
        if (block->kind != BLOCK_SAMPLES)
            continue;
        struct cursor in = reader_payload(reader);
        for (struct sample sample; sample_next(&in, &sample);) {
            if (rank->forks.is_searched && table_find(&rank->team_workers, &sample.thread))
                forks_continue(&rank->forks, &sample, visit, context);
            else
                visit(context, &sample);
        }
    }
    reader_close(reader);
}

void rank_walk_samples(const struct run *run, const struct rank *rank,
                       void (*visit)(void *context, const struct sample *sample), void *context)
{
    walk_samples(reader_open(run, rank->number, &(struct error){0}), rank, visit, context);
}

/* Blocks move while a rank is still running, and when its events are thinned for the analysis. */
static struct reader *for_thread(struct reader *reader, uint64_t thread, bool stay,
                                 struct block_range blocks)
{
    if (reader)
        reader_narrow(reader, stay ? blocks : (struct block_range){0, UINT64_MAX},
                      (uint32_t)thread);
    return reader;
}

bool thread_walk_events(const struct run *run, const struct rank *rank,
                        const struct thread_facts *thread, const struct walker *walker)
{
    struct reader *reader =
        for_thread(reader_open_events(run, rank->number, &(struct error){0}), thread->thread,
                   rank->ended && !run->thinned, thread->event_blocks);
    if (reader)
        walk_rank(reader, rank, walker);
    const bool is_sound = reader && !reader_damage(reader);
    reader_close(reader);
    return is_sound;
}

void thread_walk_samples(const struct run *run, const struct rank *rank,
                         const struct thread_facts *thread,
                         void (*visit)(void *context, const struct sample *sample), void *context)
{
    walk_samples(for_thread(reader_open(run, rank->number, &(struct error){0}), thread->thread,
                            rank->ended, thread->sample_blocks),
                 rank, visit, context);
}

struct array rank_read_memory(const struct run *run, uint32_t number)
{
    struct array records = ARRAY_OF(struct memory_record);
    struct reader *reader = reader_open(run, number, &(struct error){0});
    struct memory_record record;
    for (const struct block *block; reader && (block = reader_next(reader));) {
        struct cursor in =
            block->kind == BLOCK_RECORDS ? reader_payload(reader) : (struct cursor){0};
        for (struct section section; section_next(&in, &section);)
            if (record_read(&section, &memory_layout, &record, NULL))
                array_push(&records, &record);
    }
    reader_close(reader);
    return records;
}
