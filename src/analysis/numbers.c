#include "analysis/numbers.h"

#include <string.h>

#include "analysis/rank.h"
#include "trace/totals.h"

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
                         (struct description){record->number, record->kind, record->name, ""});
}

static void add_meaning(struct rank *rank, const struct description *description, const char *doubt)
{
    const char *name = pool_keep(&rank->pool, description->name);
    struct number_meaning meaning = {description->number, description->kind, .doubt = doubt};
    if (*description->other_name) {
        name = pool_format(&rank->pool, "%s or %s", name, description->other_name);
        meaning.doubt = pool_format(
            &rank->pool, "cannot be told apart: it is described as both \"%s\" and \"%s\"",
            description->name, description->other_name);
    }
    if (meaning.kind == EVENT_NUMBERED) {
        meaning.kind = EVENT_MARK;
        meaning.doubt =
            meaning.doubt ? meaning.doubt : "is described in ways that differ, and only counted";
    }
    meaning.identity = hash_text(0, name);
    table_put(&rank->numbers.meanings, &meaning);
    table_put(&rank->regions, &(struct region_record){meaning.identity, name});
}

void numbers_settle(struct rank *rank, const struct run *run)
{
    if (!rank->numbers.used)
        return;
    if (run->numbering)
        TABLE_EACH (const struct description, description, run->numbering)
            if (!table_find(&rank->numbers.own, description))
                add_meaning(rank, description, NULL);
    TABLE_EACH (const struct description, description, &rank->numbers.own)
        add_meaning(rank, description, NULL);
}

static const struct number_meaning *meaning_of(struct rank *rank, uint64_t number)
{
    struct table *meanings = &rank->numbers.meanings;
    if (!table_find(meanings, &number) && meanings->entries.count < 2 * (size_t)MOST_DESCRIPTIONS) {
        const char *name = pool_format(&rank->pool, "(event %d)", (int)(uint32_t)number);
        add_meaning(rank, &(struct description){number, EVENT_MARK, name, ""},
                    "was never described, and is only counted");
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
    if (meaning->kind == EVENT_BEGIN) {
        use->open++;
    } else if (use->open) {
        use->open--;
        use->closed++;
    } else {
        use->roams = true;
    }
}

void numbers_find_roaming(struct rank *rank, const struct run *run)
{
    if (!rank->numbers.used || rank->numbers.roaming_found)
        return;
    rank->numbers.roaming_found = true;
    struct reader *reader = reader_open(run, rank->number, &(struct error){0});
    if (reader)
        walk_events(reader, &(struct walker){follow_use, NULL, rank});
    reader_close(reader);

    /* Where the trace was cut, a pair that has ended on its thread before is just still open. */
    const bool cut = !rank->ended || rank->limited;
    TABLE_EACH (struct pair_use, use, &rank->numbers.uses)
        use->roams |= use->open && !(cut && use->closed);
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
    const struct pair_use *use =
        table_find(&numbers->uses, (uint64_t[]){event_thread(event->id), space->signature.object});
    if (!use || !use->roams || space->signature.kind == EVENT_MARK)
        return;

    space->signature.kind = as_pair(space->signature.kind);
    const uint64_t count = LESSER(event->value_count, COUNT_OF(space->values) - 1);
    space->values[0] = 0; /* The id. */
    memcpy(space->values + 1, event->values, count * sizeof *event->values);
    event->values = space->values;
    event->value_count = 1 + count;
}

/* Where events are missing, the sums of the numbers' times still give the total of their pairs. */
static void explain_sums(struct rank *rank, const struct mark_total *numbered)
{
    const struct number_meaning *meaning = meaning_of(rank, numbered->identity);
    const bool counted_as_region =
        rank_has_every_event(rank) && meaning && meaning->kind != EVENT_MARK;
    struct mark_total *total =
        meaning && !counted_as_region
            ? table_get(&rank->annotations.marks,
                        (uint64_t[]){meaning->identity, as_pair(meaning->kind)})
            : NULL;
    if (total) {
        total->count += numbered->count;
        total->sum += numbered->sum;
    }
}

struct recount {
    const struct rank *rank;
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
}

/* All regions are counted again, since those that were numbered take from the others' self time. */
static void recount_regions(struct rank *rank, const struct run *run)
{
    table_free(&rank->region_totals);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        struct recount recount = {rank};
        regions_init(&recount.regions);
        thread_walk_events(run, rank, thread, &(struct walker){recount_event, NULL, &recount});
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
    numbers_find_roaming(rank, run);
    for (size_t i = 0; i < rank->annotations.marks.entries.count; i++) {
        const struct mark_total total =
            *(struct mark_total *)array_at(&rank->annotations.marks.entries, i);
        if (total.kind == EVENT_NUMBERED)
            explain_sums(rank, &total);
    }
    TABLE_EACH (const struct pair_use, use, &rank->numbers.uses) {
        struct thread_facts *thread = table_find(&rank->threads, &use->thread);
        if (thread)
            thread->total.pairs += use->roams;
    }
    if (rank_has_every_event(rank))
        recount_regions(rank, run);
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
    }
}
