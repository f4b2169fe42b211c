#include "analysis/model/mpe_id_totals.h"

static void add_strays(struct table *descriptions, uint64_t identity, bool begin, bool end)
{
    const uint64_t strays = (begin ? STRAY_BEGIN : 0U) | (end ? STRAY_END : 0U);
    if (strays)
        descriptions_add(descriptions,
                         (struct description){identity, EVENT_PAIR_BEGIN, strays, "", ""});
}

static struct mark_total sums_of(const struct rank *rank, uint64_t identity, enum event_kind kind)
{
    const struct mark_total *total =
        table_find(&rank->annotations.marks, (uint64_t[]){identity, kind});
    return total ? *total : (struct mark_total){identity, kind};
}

/* Without events, the counts tell of strays. So do ends that come before their begins. */
static void add_strays_of_sums(struct table *descriptions, const struct rank *rank)
{
    TABLE_EACH (const struct mpe_meaning, meaning, &rank->mpe_ids.meanings) {
        const struct mark_total begins = sums_of(rank, meaning->identity, EVENT_PAIR_BEGIN);
        const struct mark_total ends = sums_of(rank, meaning->identity, EVENT_PAIR_END);
        const bool reversed = begins.count == ends.count && (int64_t)(ends.sum - begins.sum) < 0;
        add_strays(descriptions, meaning->identity, reversed || begins.count > ends.count,
                   reversed || ends.count > begins.count);
    }
}

void mpe_ids_add_strays(struct table *descriptions, struct rank *rank, const struct run *run)
{
    const bool has_events = rank_has_every_event(rank);
    mpe_ids_survey(&rank->mpe_ids, &rank->regions, run, rank->number);
    TABLE_EACH (const struct pair_use, use, &rank->mpe_ids.uses)
        add_strays(descriptions, use->identity, use->open && has_events, use->unopened);
    if (!has_events)
        add_strays_of_sums(descriptions, rank);
}

/* Where events are missing, the sums of the numbers' times still give the total of their pairs,
 * unless those cross threads. Begins without any ends have them left out, with a warning. */
static void explain_sums(struct rank *rank, const struct mark_total *numbered)
{
    const struct mpe_meaning *meaning =
        mpe_ids_meaning(&rank->mpe_ids, &rank->regions, numbered->identity);
    if (!meaning || (meaning->kind != EVENT_MARK && rank_has_every_event(rank)) ||
        (meaning->kind == EVENT_END && mpe_is_pair(meaning)))
        return;
    table_add_sums(&rank->annotations.marks,
                   &(struct mark_total){meaning->identity, kind_as_pair(meaning->kind),
                                        numbered->count, numbered->sum});
}

/* The open regions of a killed rank last to its end. So do pairs that have only sums, unless their
 * ends may lie elsewhere: on another rank, or in a pause. */
static void close_sums(struct rank *rank, const struct mpe_meaning *meaning)
{
    const uint64_t open = sums_of(rank, meaning->identity, EVENT_PAIR_BEGIN).count -
                          sums_of(rank, meaning->identity, EVENT_PAIR_END).count;
    if (open && open <= rank->threads.entries.count && meaning->strays == STRAY_BEGIN &&
        !rank->pauses.count)
        table_add_sums(
            &rank->annotations.marks,
            &(struct mark_total){meaning->identity, EVENT_PAIR_END, open, open * rank->end_ticks});
}

struct recount {
    struct rank *rank;
    struct regions regions;
};

static void recount_event(void *context, const struct event *event)
{
    struct recount *recount = context;
    const struct pauses *pauses = &recount->rank->pauses;
    const struct signature *signature = event->signature;
    if (signature->kind == EVENT_BEGIN)
        (pause_around(pauses, event->enter_ticks, event->exit_ticks) ? regions_begin_paused
                                                                     : regions_begin)(
            &recount->regions, signature->object, unpaused_ticks(pauses, event->enter_ticks),
            signature->flags & FLAG_EARLY);
    else if (signature->kind == EVENT_END)
        regions_end(&recount->regions, signature->object,
                    unpaused_ticks(pauses, event->enter_ticks));
    else if (signature->kind == EVENT_COUNTERS)
        counters_add(&recount->rank->annotations.counters, &recount->regions, pauses,
                     event->enter_ticks, event->values, event->value_count);
}

/* All regions are counted again, since those that were numbered take from the others' self time. */
static void recount_regions(struct rank *rank, const struct run *run)
{
    table_free(&rank->region_totals);
    table_free(&rank->annotations.counters);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        struct recount recount = {rank};
        regions_init(&recount.regions);
        thread_walk_events(run, rank, thread,
                           &(struct walker){recount_event, NULL, &recount, .with_counters = true});
        regions_close_all(&recount.regions,
                          unpaused_ticks(&rank->pauses, thread->thread ? thread->total.last_ticks
                                                                       : rank->end_ticks));
        TABLE_EACH (const struct region_state, state, &recount.regions.states)
            table_add_sums(&rank->region_totals, &state->total);
        regions_free(&recount.regions);
    }
}

void mpe_ids_recount(struct rank *rank, const struct run *run)
{
    if (!rank->mpe_ids.used)
        return;
    for (size_t i = 0; i < rank->annotations.marks.entries.count; i++) {
        const struct mark_total total =
            *(struct mark_total *)array_at(&rank->annotations.marks.entries, i);
        if (total.kind == EVENT_NUMBERED)
            explain_sums(rank, &total);
    }
    TABLE_EACH (struct thread_facts, thread, &rank->threads)
        thread->total.pairs += rank->mpe_ids.has_pairs;
    if (rank_has_every_event(rank))
        recount_regions(rank, run);
    else if (!rank->ended)
        TABLE_EACH (const struct mpe_meaning, meaning, &rank->mpe_ids.meanings)
            close_sums(rank, meaning);
    TABLE_EACH (const struct mpe_meaning, meaning, &rank->mpe_ids.meanings) {
        if (meaning->rival) {
            mpe_ids_survey(&rank->mpe_ids, &rank->regions, run, rank->number);
            break;
        }
    }
}

/* In a killed rank, an open pair is nothing odd. */
static bool has_strays(const struct rank *rank, uint64_t identity)
{
    TABLE_EACH (const struct pair_use, use, &rank->mpe_ids.uses)
        if (use->identity == identity && (use->unopened || (use->open && rank->ended)))
            return true;
    return false;
}

void warn_of_mpe_ids(struct warnings *warnings, const struct rank *rank)
{
    enum {
        MAX_WARNINGS = 16
    };
    size_t count = 0;
    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks) {
        const struct mpe_meaning *meaning =
            total->kind == EVENT_NUMBERED ? table_find(&rank->mpe_ids.meanings, &total->identity)
                                          : NULL;
        if (meaning && meaning->doubt && count++ < MAX_WARNINGS)
            warn(warnings, rank->number, "event number %d %s.", (int)(uint32_t)meaning->number,
                 meaning->doubt);
        else if (meaning && meaning->rival && has_strays(rank, meaning->identity) &&
                 count++ < MAX_WARNINGS)
            warn(warnings, rank->number,
                 "event number %d is taken for \"%s\", as described here. If it came from another "
                 "rank, it cannot be told apart from \"%s\".",
                 (int)(uint32_t)meaning->number, meaning->name, meaning->rival);
    }
}
