#include "analysis/rank.h"

#include "util/common.h"

#define ANCHOR_SPACING_NS (60 * NS_PER_S)

static void define_communicator(struct rank *rank, struct communicator_record *record)
{
    const struct communicator_record *earlier = table_find(&rank->communicators, record);
    if (earlier && !*record->name)
        record->name = earlier->name;
    table_put(&rank->communicators, record);
}

static bool read_definition(struct rank *rank, const struct section *section)
{
    union {
        struct call_record call;
        struct module_record module;
        struct region_record region;
        struct script_record script;
        struct communicator_record communicator;
    } record;
    if (record_read(section, &call_layout, &record, &rank->pool))
        table_put(&rank->calls, &record);
    else if (record_read(section, &module_layout, &record, &rank->pool))
        table_put(&rank->modules, &record);
    else if (record_read(section, &region_layout, &record, &rank->pool))
        table_put(&rank->regions, &record);
    else if (record_read(section, &script_layout, &record, &rank->pool))
        table_put(&rank->scripts, &record);
    else if (record_read(section, &communicator_layout, &record, &rank->pool))
        define_communicator(rank, &record.communicator);
    else
        return false;
    return true;
}

static void read_fact(struct rank *rank, const struct section *section)
{
    union {
        struct process_record process;
        struct placement_record placement;
        struct sync_record sync;
        struct note_record note;
        struct current_record current;
        struct end_record end;
        struct limit_record limit;
    } record;
    if (record_read(section, &process_layout, &record, &rank->pool)) {
        rank->process = record.process;
    } else if (record_read(section, &placement_layout, &record, &rank->pool)) {
        rank->placement = record.placement;
    } else if (record_read(section, &sync_layout, &record, NULL)) {
        array_push(&rank->syncs, &record);
    } else if (record_read(section, &note_layout, &record, &rank->pool)) {
        array_push(&rank->notes, &record);
    } else if (record_read(section, &current_layout, &record, NULL)) {
        table_put(&rank->currents, &record);
        if (record.current.enter_ticks > rank->current.enter_ticks)
            rank->current = record.current;
    } else if (record_read(section, &end_layout, &record, NULL)) {
        rank->ended = true;
        rank->end_ticks = record.end.ticks;
    } else if (record_read(section, &limit_layout, &record, NULL)) {
        rank->limited = true;
        rank->limit_ticks = record.limit.ticks;
    }
}

/* The last anchor is always the latest. It gives way while it is too near the one before it. */
static void add_anchor(struct array *anchors, struct anchor anchor)
{
    const struct anchor *last = array_last(anchors);
    if (last && (anchor.ticks <= last->ticks || anchor.monotonic_ns <= last->monotonic_ns))
        return;
    if (last && anchors->count >= 2 &&
        last->monotonic_ns - last[-1].monotonic_ns < ANCHOR_SPACING_NS)
        anchors->count--;
    array_push(anchors, &anchor);
}

static void settle_clock(struct rank *rank)
{
    struct array *anchors = &rank->anchors;
    struct anchor *first = anchors->items;
    struct anchor *last = array_last(anchors);
    /* A short last stretch would give a poor rate for all that lies beyond it. */
    if (anchors->count > 2 && last->monotonic_ns - last[-1].monotonic_ns < NS_PER_S) {
        last[-1] = *last;
        last--;
        anchors->count--;
    }
    if (rank->process.origin_ticks < first->ticks &&
        rank->process.origin_monotonic_ns < first->monotonic_ns) {
        struct anchor origin = {rank->process.origin_ticks, rank->process.origin_monotonic_ns,
                                rank->process.origin_real_ns};
        if (anchors->count == 1 && array_push(anchors, &(struct anchor){0})) {
            first = anchors->items;
            last = first + 1;
            *last = *first;
        }
        *first = origin;
    }
    rank->ns_per_tick = last->ticks > first->ticks
                            ? (double)(last->monotonic_ns - first->monotonic_ns) /
                                  (double)(last->ticks - first->ticks)
                            : 1;
    if (!rank->ended)
        rank->end_ticks = GREATER(last->ticks, rank->current.enter_ticks);
    rank->end_ticks = GREATER(rank->end_ticks, rank->process.start_ticks);
}

int rank_load(struct rank *rank, const struct run *run, uint32_t number, struct error *error)
{
    *rank = (struct rank){
        .number = number,
        .calls = TABLE_OF(struct call_record, 1),
        .modules = TABLE_OF(struct module_record, 1),
        .regions = TABLE_OF(struct region_record, 1),
        .communicators = TABLE_OF(struct communicator_record, 1),
        .scripts = TABLE_OF(struct script_record, 1),
        .currents = TABLE_OF(struct current_record, 1),
        .objects = TABLE_OF(struct object_total, 3),
        .syncs = ARRAY_OF(struct sync_record),
        .notes = ARRAY_OF(struct note_record),
        .anchors = ARRAY_OF(struct anchor),
        .threads = TABLE_OF(struct thread_facts, 1),
        .sites = TABLE_OF(struct site_total, 2),
        .region_totals = TABLE_OF(struct region_total, 1),
        .sizes = TABLE_OF(struct size_total, 1),
        .locations = TABLE_OF(struct frame_total, 1),
    };
    struct reader *reader = reader_open(run, number, error);
    if (!reader)
        return -1;
    for (const struct block *block; (block = reader_next(reader));) {
        add_anchor(&rank->anchors, block->anchor);
        rank->several_threads |= block->kind == BLOCK_EVENTS && block->thread != 0;
        if (block->kind != BLOCK_RECORDS)
            continue;
        struct cursor in = reader_payload(reader);
        for (struct section section; section_next(&in, &section);)
            if (!read_definition(rank, &section))
                read_fact(rank, &section);
    }
    rank->damage = reader_damage(reader);
    reader_close(reader);
    if (!rank->process.program || !rank->anchors.count)
        return error_set(error, "the stream %s", rank->damage ? rank->damage : "is empty");
    settle_clock(rank);
    return 0;
}

void rank_free(struct rank *rank)
{
    struct table *tables[] = {
        &rank->calls,     &rank->modules, &rank->regions,       &rank->communicators,
        &rank->threads,   &rank->sites,   &rank->region_totals, &rank->sizes,
        &rank->locations, &rank->scripts, &rank->currents,      &rank->objects,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    array_free(&rank->syncs);
    array_free(&rank->notes);
    array_free(&rank->anchors);
    pool_free(&rank->pool);
}

void warn_of_damage(struct warnings *warnings, const struct rank *rank)
{
    if (rank->damage)
        warn(warnings, rank->number, "the stream %s. What could be read is shown.", rank->damage);
}

const struct call_record *rank_call(const struct rank *rank, uint64_t id)
{
    static const struct call_record unknown = {.name = "(unknown call)"};
    const struct call_record *call = table_find(&rank->calls, &id);
    return call ? call : &unknown;
}

const char *rank_region_name(const struct rank *rank, uint64_t identity)
{
    const struct region_record *region = table_find(&rank->regions, &identity);
    return region ? region->name : "(unknown region)";
}

bool rank_walk_events(const struct run *run, struct rank *rank, const struct walker *walker)
{
    struct error ignored = {0};
    struct reader *reader = reader_open(run, rank->number, &ignored);
    bool whole = !reader || walk_events(reader, walker);
    if (!rank->damage)
        rank->damage = reader ? reader_damage(reader) : "cannot be read";
    reader_close(reader);
    return whole;
}

/* Closes the reader, which may be NULL. */
static void walk_samples(struct reader *reader,
                         void (*visit)(void *context, const struct sample *sample), void *context)
{
    for (const struct block *block; reader && (block = reader_next(reader));) {
        if (block->kind != BLOCK_SAMPLES)
            continue;
        struct cursor in = reader_payload(reader);
        for (struct sample sample; sample_next(&in, &sample);)
            visit(context, &sample);
    }
    reader_close(reader);
}

void rank_walk_samples(const struct run *run, uint32_t number,
                       void (*visit)(void *context, const struct sample *sample), void *context)
{
    walk_samples(reader_open(run, number, &(struct error){0}), visit, context);
}

/* Blocks move while a rank is still running. */
static struct reader *open_for_thread(const struct run *run, const struct rank *rank,
                                      uint64_t thread, struct stretch blocks)
{
    struct reader *reader = reader_open(run, rank->number, &(struct error){0});
    if (reader)
        reader_narrow(reader, rank->ended ? blocks : (struct stretch){0, UINT64_MAX},
                      (uint32_t)thread);
    return reader;
}

void thread_walk_events(const struct run *run, const struct rank *rank,
                        const struct thread_facts *thread, const struct walker *walker)
{
    struct reader *reader = open_for_thread(run, rank, thread->thread, thread->event_blocks);
    if (reader)
        walk_events(reader, walker);
    reader_close(reader);
}

void thread_walk_samples(const struct run *run, const struct rank *rank,
                         const struct thread_facts *thread,
                         void (*visit)(void *context, const struct sample *sample), void *context)
{
    walk_samples(open_for_thread(run, rank, thread->thread, thread->sample_blocks), visit, context);
}
