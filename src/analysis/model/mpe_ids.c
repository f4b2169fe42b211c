#include "analysis/model/mpe_ids.h"

#include <string.h>

#include "analysis/model/rank.h"

#define MAX_DESCRIPTIONS 131072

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
        if (descriptions->entries.count < MAX_DESCRIPTIONS)
            table_put(descriptions, &more);
        return;
    }
    known->kind = known->kind == more.kind ? more.kind : EVENT_NUMBERED;
    known->strays |= more.strays;
    add_name(known, more.name);
    add_name(known, more.other_name);
}

void numbers_free(struct mpe_ids *numbers)
{
    table_free(&numbers->own);
    table_free(&numbers->meanings);
    table_free(&numbers->uses);
}

void mpe_ids_describe(struct mpe_ids *numbers, const struct numbering_record *record)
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

static void add_meaning(struct rank *rank, const struct number_meaning *meaning)
{
    table_put(&rank->numbers.meanings, meaning);
    table_put(&rank->regions, &(struct region_record){meaning->identity, meaning->name});
    rank->numbers.any_roams |= meaning_roams(meaning);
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

const struct number_meaning *numbers_meaning(struct rank *rank, uint64_t number)
{
    struct table *meanings = &rank->numbers.meanings;
    if (!table_find(meanings, &number) && meanings->entries.count < 2 * (size_t)MAX_DESCRIPTIONS) {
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
                                               ? numbers_meaning(rank, event->signature->object)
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

void mpe_ids_survey(struct rank *rank, const struct run *run)
{
    if (!rank->numbers.used || rank->numbers.surveyed)
        return;
    rank->numbers.surveyed = true;
    struct reader *reader = reader_open(run, rank->number, &(struct error){0});
    if (reader)
        walk_events(reader, &(struct walker){follow_use, NULL, rank});
    reader_close(reader);
}

void mpe_ids_explain(const struct mpe_ids *numbers, struct event *event,
                     struct explained_event *space)
{
    const struct number_meaning *meaning =
        table_find(&numbers->meanings, &event->signature->object);
    space->signature = *event->signature;
    space->signature.kind = meaning ? (uint16_t)meaning->kind : EVENT_MARK;
    space->signature.object = meaning ? meaning->identity : 0;
    event->signature = &space->signature;
    if (!meaning || !meaning_roams(meaning))
        return;

    space->signature.kind = kind_as_pair(space->signature.kind);
    const uint64_t count = MIN(event->value_count, COUNT_OF(space->values) - 1);
    space->values[0] = 0; /* The id. */
    memcpy(space->values + 1, event->values, count * sizeof *event->values);
    event->values = space->values;
    event->value_count = 1 + count;
}
