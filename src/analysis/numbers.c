#include "analysis/numbers.h"

#include <string.h>

#include "analysis/rank.h"
#include "trace/counters.h"

#define MOST_DESCRIPTIONS 131072

static void add_name(struct description *known, const char *name)
{
    const int order = *name ? strcmp(name, known->name) : 0;
    if (order < 0) {
        known->other_name = known->name;
        known->name = name;
    } else if (order > 0 && (!*known->other_name || strcmp(name, known->other_name) < 0)) {
        known->other_name = name;
    }
}

void descriptions_add(struct table *descriptions, struct description more)
{
    struct description *known = table_find(descriptions, &more);
    if (!known) {
        if (descriptions->entries.count < MOST_DESCRIPTIONS)
            table_put(descriptions, &more);
        return;
    }
    known->kind = known->kind == more.kind ? more.kind : EVENT_NUMBERED;
    known->strays |= more.strays;
    add_name(known, more.name);
    add_name(known, more.other_name);
}

void numbers_free(struct rank_numbers *numbers)
{
    table_free(&numbers->own);
    table_free(&numbers->meanings);
    table_free(&numbers->uses);
}

void numbers_describe(struct rank_numbers *numbers, const struct numbering_record *record)
{
    numbers->used |= record->kind == EVENT_NUMBERED;
    if (record->kind == EVENT_BEGIN || record->kind == EVENT_END || record->kind == EVENT_MARK)
        descriptions_add(&numbers->own,
                         (struct description){record->number, record->kind, 0, record->name, ""});
}

static const struct description *known_to_all(const struct run *run, uint64_t key)
{
    return run->numbering ? table_find(run->numbering, &key) : NULL;
}

static struct number_meaning interpret(struct pool *pool, const struct description *description)
{
    struct number_meaning meaning = {description->number, description->kind,
                                     .name = pool_keep(pool, description->name)};
    if (*description->other_name) {
        meaning.name = pool_format(pool, "%s or %s", description->name, description->other_name);
        meaning.doubt =
            pool_format(pool, "cannot be told apart: it is described as both \"%s\" and \"%s\"",
                        description->name, description->other_name);
    }
    if (meaning.kind == EVENT_NUMBERED) {
        meaning.kind = EVENT_MARK;
        meaning.doubt =
            meaning.doubt ? meaning.doubt : "is described in ways that differ, and only counted";
    }
    meaning.identity = hash_text(0, meaning.name);
    return meaning;
}

static bool roams(const struct number_meaning *meaning)
{
    return meaning->strays == (STRAY_BEGIN | STRAY_END);
}

static void add_meaning(struct rank *rank, const struct number_meaning *meaning)
{
    table_put(&rank->numbers.meanings, meaning);
    table_put(&rank->regions, &(struct region_record){meaning->identity, meaning->name});
    rank->numbers.any_roams |= roams(meaning);
}

/* A number whose pairs do not match up may have come from a rank that means something else by it.
 */
static void settle(struct rank *rank, const struct run *run, const struct description *description)
{
    struct number_meaning meaning = interpret(&rank->pool, description);
    const struct description *pair = known_to_all(run, meaning.identity);
    const struct description *all = known_to_all(run, meaning.number);
    meaning.strays = pair && meaning.kind != EVENT_MARK ? pair->strays : 0;
    if (meaning.strays && !meaning.doubt && all && *all->other_name)
        meaning.rival =
            pool_keep(&rank->pool, strcmp(all->name, meaning.name) ? all->name : all->other_name);
    add_meaning(rank, &meaning);
}

void numbers_settle(struct rank *rank, const struct run *run)
{
    if (!rank->numbers.used)
        return;
    if (run->numbering)
        TABLE_EACH (const struct description, description, run->numbering)
            if (description->kind != EVENT_PAIR_BEGIN &&
                !table_find(&rank->numbers.own, description))
                settle(rank, run, description);
    TABLE_EACH (const struct description, description, &rank->numbers.own)
        settle(rank, run, description);
}

static const struct number_meaning *meaning_of(struct rank *rank, uint64_t number)
{
    struct table *meanings = &rank->numbers.meanings;
    if (!table_find(meanings, &number) && meanings->entries.count < 2 * (size_t)MOST_DESCRIPTIONS) {
        const char *name = pool_format(&rank->pool, "(event %d)", (int)(uint32_t)number);
        add_meaning(rank,
                    &(struct number_meaning){number, EVENT_MARK, hash_text(0, name), .name = name,
                                             .doubt = "was never described, and is only counted"});
    }
    return table_find(meanings, &number);
}

static void follow_use(void *context, const struct event *event)
{
    struct rank *rank = context;
    const struct number_meaning *meaning = event->signature->kind == EVENT_NUMBERED
                                               ? meaning_of(rank, event->signature->object)
                                               : NULL;
    struct pair_use *use = meaning && meaning->kind != EVENT_MARK
                               ? table_get(&rank->numbers.uses,
                                           (uint64_t[]){event_thread(event->id), meaning->identity})
                               : NULL;
    if (!use)
        return;
    if (meaning->kind == EVENT_BEGIN)
        use->open++;
    else if (use->open)
        use->open--;
    else
        use->unopened++;
}

void numbers_survey(struct rank *rank, const struct run *run)
{
    if (!rank->numbers.used || rank->numbers.surveyed)
        return;
    rank->numbers.surveyed = true;
    struct reader *reader = reader_open(run, rank->number, &(struct error){0});
    if (reader)
        walk_events(reader, &(struct walker){follow_use, NULL, rank});
    reader_close(reader);
}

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
    TABLE_EACH (const struct number_meaning, meaning, &rank->numbers.meanings) {
        const struct mark_total begins = sums_of(rank, meaning->identity, EVENT_PAIR_BEGIN);
        const struct mark_total ends = sums_of(rank, meaning->identity, EVENT_PAIR_END);
        const bool reversed = begins.count == ends.count && (int64_t)(ends.sum - begins.sum) < 0;
        add_strays(descriptions, meaning->identity, reversed || begins.count > ends.count,
                   reversed || ends.count > begins.count);
    }
}

void numbers_add_strays(struct table *descriptions, const struct run *run, uint32_t number)
{
    struct rank rank;
    struct error told_later = {0};
    const bool used = rank_load(&rank, run, number, &told_later) == 0 && rank.numbers.used;
    const bool has_events = rank_has_every_event(&rank);
    if (used)
        numbers_survey(&rank, run);
    TABLE_EACH (const struct pair_use, use, &rank.numbers.uses)
        add_strays(descriptions, use->identity, use->open && has_events, use->unopened);
    rank_free(&rank);
    if (!used || has_events)
        return;
    if (rank_load_totals(&rank, run, number, &told_later) == 0)
        add_strays_of_sums(descriptions, &rank);
    rank_free(&rank);
}

static uint16_t as_pair(uint64_t kind)
{
    if (kind == EVENT_MARK)
        return EVENT_MARK;
    return kind == EVENT_BEGIN ? EVENT_PAIR_BEGIN : EVENT_PAIR_END;
}

void numbers_explain(const struct rank_numbers *numbers, struct event *event,
                     struct explained_event *space)
{
    const struct number_meaning *meaning =
        table_find(&numbers->meanings, &event->signature->object);
    space->signature = *event->signature;
    space->signature.kind = meaning ? (uint16_t)meaning->kind : EVENT_MARK;
    space->signature.object = meaning ? meaning->identity : 0;
    event->signature = &space->signature;
    if (!meaning || !roams(meaning))
        return;

    space->signature.kind = as_pair(space->signature.kind);
    const uint64_t count = LESSER(event->value_count, COUNT_OF(space->values) - 1);
    space->values[0] = 0; /* The id. */
    memcpy(space->values + 1, event->values, count * sizeof *event->values);
    event->values = space->values;
    event->value_count = 1 + count;
}

/* Where events are missing, the sums of the numbers' times still give the total of their pairs,
 * unless those roam. Begins without any ends have them left out, with a warning. */
static void explain_sums(struct rank *rank, const struct mark_total *numbered)
{
    const struct number_meaning *meaning = meaning_of(rank, numbered->identity);
    if (!meaning || (meaning->kind != EVENT_MARK && rank_has_every_event(rank)) ||
        (meaning->kind == EVENT_END && roams(meaning)))
        return;
    table_add_sums(&rank->annotations.marks,
                   &(struct mark_total){meaning->identity, as_pair(meaning->kind), numbered->count,
                                        numbered->sum});
}

/* The open regions of a killed rank last to its end. So do pairs that have only sums, unless their
 * ends may lie elsewhere: on another rank, or in a pause. */
static void close_sums(struct rank *rank, const struct number_meaning *meaning)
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

void numbers_recount(struct rank *rank, const struct run *run)
{
    if (!rank->numbers.used)
        return;
    for (size_t i = 0; i < rank->annotations.marks.entries.count; i++) {
        const struct mark_total total =
            *(struct mark_total *)array_at(&rank->annotations.marks.entries, i);
        if (total.kind == EVENT_NUMBERED)
            explain_sums(rank, &total);
    }
    TABLE_EACH (struct thread_facts, thread, &rank->threads)
        thread->total.pairs += rank->numbers.any_roams;
    if (rank_has_every_event(rank))
        recount_regions(rank, run);
    else if (!rank->ended)
        TABLE_EACH (const struct number_meaning, meaning, &rank->numbers.meanings)
            close_sums(rank, meaning);
    TABLE_EACH (const struct number_meaning, meaning, &rank->numbers.meanings) {
        if (meaning->rival) {
            numbers_survey(rank, run);
            break;
        }
    }
}

/* In a killed rank, an open pair is nothing odd. */
static bool has_strays(const struct rank *rank, uint64_t identity)
{
    TABLE_EACH (const struct pair_use, use, &rank->numbers.uses)
        if (use->identity == identity && (use->unopened || (use->open && rank->ended)))
            return true;
    return false;
}

void warn_of_numbers(struct warnings *warnings, const struct rank *rank)
{
    enum {
        MOST_WARNINGS = 16
    };
    size_t count = 0;
    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks) {
        const struct number_meaning *meaning =
            total->kind == EVENT_NUMBERED ? table_find(&rank->numbers.meanings, &total->identity)
                                          : NULL;
        if (meaning && meaning->doubt && count++ < MOST_WARNINGS)
            warn(warnings, rank->number, "event number %d %s.", (int)(uint32_t)meaning->number,
                 meaning->doubt);
        else if (meaning && meaning->rival && has_strays(rank, meaning->identity) &&
                 count++ < MOST_WARNINGS)
            warn(warnings, rank->number,
                 "event number %d is taken for \"%s\", as described here. If it came from another "
                 "rank, it cannot be told apart from \"%s\".",
                 (int)(uint32_t)meaning->number, meaning->name, meaning->rival);
    }
}
