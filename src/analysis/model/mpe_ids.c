#include "analysis/model/mpe_ids.h"

#include <string.h>

#include "trace/schema.h"
#include "util/hash.h"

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

void mpe_ids_free(struct mpe_ids *ids)
{
    table_free(&ids->own);
    table_free(&ids->meanings);
    table_free(&ids->uses);
    pool_free(&ids->pool);
}

void mpe_ids_describe(struct mpe_ids *ids, const struct numbering_record *record)
{
    ids->used |= record->kind == EVENT_NUMBERED;
    if (record->kind == EVENT_BEGIN || record->kind == EVENT_END || record->kind == EVENT_MARK)
        descriptions_add(&ids->own,
                         (struct description){record->number, record->kind, 0, record->name, ""});
}

static const struct description *known_to_all(const struct run *run, uint64_t key)
{
    return run->numbering ? table_find(run->numbering, &key) : NULL;
}

static struct mpe_meaning interpret(struct pool *pool, const struct description *description)
{
    struct mpe_meaning meaning = {description->number, description->kind,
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

static void add_meaning(struct mpe_ids *ids, struct table *regions,
                        const struct mpe_meaning *meaning)
{
    table_put(&ids->meanings, meaning);
    table_put(regions, &(struct region_record){meaning->identity, meaning->name});
    ids->has_pairs |= mpe_is_pair(meaning);
}

/* A number whose pairs do not match up may have come from a rank that means something else by it.
 */
static void settle(struct mpe_ids *ids, struct table *regions, const struct run *run,
                   const struct description *description)
{
    struct mpe_meaning meaning = interpret(&ids->pool, description);
    const struct description *pair = known_to_all(run, meaning.identity);
    const struct description *all = known_to_all(run, meaning.number);
    meaning.strays = pair && meaning.kind != EVENT_MARK ? pair->strays : 0;
    if (meaning.strays && !meaning.doubt && all && *all->other_name)
        meaning.rival =
            pool_keep(&ids->pool, strcmp(all->name, meaning.name) ? all->name : all->other_name);
    add_meaning(ids, regions, &meaning);
}

void mpe_ids_settle(struct mpe_ids *ids, struct table *regions, const struct run *run)
{
    if (!ids->used)
        return;
    if (run->numbering)
        TABLE_EACH (const struct description, description, run->numbering)
            if (description->kind != EVENT_PAIR_BEGIN && !table_find(&ids->own, description))
                settle(ids, regions, run, description);
    TABLE_EACH (const struct description, description, &ids->own)
        settle(ids, regions, run, description);
}

const struct mpe_meaning *mpe_ids_meaning(struct mpe_ids *ids, struct table *regions,
                                          uint64_t number)
{
    struct table *meanings = &ids->meanings;
    if (!table_find(meanings, &number) && meanings->entries.count < 2 * (size_t)MAX_DESCRIPTIONS) {
        const char *name = pool_format(&ids->pool, "(event %d)", (int)(uint32_t)number);
        add_meaning(ids, regions,
                    &(struct mpe_meaning){number, EVENT_MARK, hash_text(0, name), .name = name,
                                          .doubt = "was never described, and is only counted"});
    }
    return table_find(meanings, &number);
}

struct survey {
    struct mpe_ids *ids;
    struct table *regions;
};

static void follow_use(void *context, const struct event *event)
{
    const struct survey *survey = context;
    struct mpe_ids *ids = survey->ids;
    const struct mpe_meaning *meaning =
        event->signature->kind == EVENT_NUMBERED
            ? mpe_ids_meaning(ids, survey->regions, event->signature->object)
            : NULL;
    struct pair_use *use =
        meaning && meaning->kind != EVENT_MARK
            ? table_get(&ids->uses, (uint64_t[]){event_thread(event->id), meaning->identity})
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

void mpe_ids_survey(struct mpe_ids *ids, struct table *regions, const struct run *run,
                    uint32_t rank)
{
    if (!ids->used || ids->surveyed)
        return;
    ids->surveyed = true;
    struct reader *reader = reader_open(run, rank, &(struct error){0});
    if (reader)
        walk_events(reader, &(struct walker){follow_use, NULL, &(struct survey){ids, regions}});
    reader_close(reader);
}

void mpe_ids_explain(const struct mpe_ids *ids, struct event *event, struct explained_event *space)
{
    const struct mpe_meaning *meaning = table_find(&ids->meanings, &event->signature->object);
    space->signature = *event->signature;
    space->signature.kind = meaning ? (uint16_t)meaning->kind : EVENT_MARK;
    space->signature.object = meaning ? meaning->identity : 0;
    event->signature = &space->signature;
    if (!meaning || !mpe_is_pair(meaning))
        return;

    space->signature.kind = kind_as_pair(space->signature.kind);
    const uint64_t count = MIN(event->value_count, COUNT_OF(space->values) - 1);
    space->values[0] = 0; /* The id. */
    memcpy(space->values + 1, event->values, count * sizeof *event->values);
    event->values = space->values;
    event->value_count = 1 + count;
}
