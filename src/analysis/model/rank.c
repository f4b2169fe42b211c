#include "analysis/model/rank.h"

#include <inttypes.h>

#include "analysis/engine/sorter.h"
#include "analysis/model/stand_ins.h"
#include "util/command_line.h"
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
        struct file_record file;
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
    else if (record_read(section, &file_layout, &record, &rank->pool))
        table_put(&rank->files,
                  &(struct named_file){record.file.id, record.file.name, record.file.name});
    else if (record_read(section, &communicator_layout, &record, &rank->pool))
        define_communicator(rank, &record.communicator);
    else
        return false;
    return true;
}

static bool read_annotation(struct rank *rank, const struct section *section)
{
    union {
        struct pause_record pause;
        struct window_record window;
        struct thinning_record thinning;
        struct relay_record relay;
        struct numbering_record numbering;
        struct counter_record counter;
    } record;
    if (record_read(section, &pause_layout, &record, NULL)) {
        pauses_switch(&rank->pauses, record.pause);
    } else if (record_read(section, &window_layout, &record, NULL)) {
        pauses_set_window(&rank->pauses, record.window);
        rank->windowed = true;
    } else if (record_read(section, &thinning_layout, &record, NULL)) {
        rank->thinning = thinning_is_sound(&record.thinning) ? record.thinning : rank->thinning;
    } else if (record_read(section, &relay_layout, &record, NULL)) {
        table_put(&rank->relays, &record);
    } else if (record_read(section, &numbering_layout, &record, &rank->pool)) {
        mpe_ids_describe(&rank->mpe_ids, &record.numbering);
    } else if (record_read(section, &counter_layout, &record, &rank->pool)) {
        table_put(&rank->counters, &record);
    } else {
        return false;
    }
    return true;
}

static bool read_team(struct rank *rank, const struct section *section)
{
    struct sync_total total;
    struct team_worker_record worker;
    if (record_read(section, &team_worker_layout, &worker, NULL))
        table_put(&rank->team_workers, &worker);
    else if (!record_read(section, &sync_total_layout, &total, NULL))
        return false;
    else if (thread_call_record(total.call))
        table_put(&rank->sync_totals, &total);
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
        struct memory_record memory;
        struct queueing_record queueing;
        struct stolen_record stolen;
        struct usage_record usage;
        struct neighbour_record neighbour;
        struct missed_record missed;
    } record;
    if (record_read(section, &process_layout, &record, &rank->pool)) {
        struct process_record *process = &record.process;
        process->command = command_line_cleaned(process->command, &rank->pool);
        if (anchor_is_sound(
                (struct anchor){0, process->origin_monotonic_ns, process->origin_real_ns}) &&
            process->init_ns < MAX_NS)
            rank->process = *process;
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
        rank->cost_ns = record.end.cost_ns;
    } else if (record_read(section, &limit_layout, &record, NULL)) {
        rank->limited = true;
        rank->limit_ticks = record.limit.ticks;
    } else if (record_read(section, &memory_layout, &record, NULL)) {
        rank->peak_memory_bytes = MAX(rank->peak_memory_bytes, record.memory.peak_bytes);
    } else if (record_read(section, &queueing_layout, &record, NULL)) {
        table_put(&rank->queueing, &record);
    } else if (record_read(section, &usage_layout, &record, NULL)) {
        rank->usage = record.usage;
    } else if (record_read(section, &stolen_layout, &record, NULL)) {
        rank->stolen = record.stolen;
    } else if (record_read(section, &neighbour_layout, &record, NULL)) {
        array_push(&rank->neighbours, &record);
    } else if (record_read(section, &missed_layout, &record, NULL)) {
        rank->misses_calls = true;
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
    /* A short last piece would give a poor rate for all that lies beyond it. */
    if (anchors->count > 2 && last->monotonic_ns - last[-1].monotonic_ns < NS_PER_S) {
        last[-1] = *last;
        last--;
        anchors->count--;
    }
    if (rank->process.origin_ticks < first->ticks &&
        rank->process.origin_monotonic_ns < first->monotonic_ns) {
        if (anchors->count == 1 && array_push(anchors, &(struct anchor){0})) {
            first = anchors->items;
            last = first + 1;
            *last = *first;
        }
        *first = rank_origin(rank);
    }
    rank->ns_per_tick = last->ticks > first->ticks
                            ? (double)(last->monotonic_ns - first->monotonic_ns) /
                                  (double)(last->ticks - first->ticks)
                            : 1;
    if (!rank->ended)
        rank->end_ticks = MAX(last->ticks, rank->current.enter_ticks);
    rank->end_ticks = MAX(rank->end_ticks, rank->process.start_ticks);
}

static int by_communicator_and_peer(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

static void settle_neighbours(struct array *neighbours)
{
    struct neighbour_record *kept = neighbours->items;
    size_t count = 0;
    array_sort(neighbours, by_communicator_and_peer);
    ARRAY_EACH (const struct neighbour_record, record, neighbours)
        if (!count || by_communicator_and_peer(&kept[count - 1], record))
            kept[count++] = *record;
    neighbours->count = count;
}

void rank_add_records(struct rank *rank, struct cursor records)
{
    for (struct section section; section_next(&records, &section);)
        if (!read_definition(rank, &section) && !read_annotation(rank, &section) &&
            !read_team(rank, &section))
            read_fact(rank, &section);
}

void rank_init(struct rank *rank, uint32_t number)
{
    *rank = (struct rank){
        .number = number,
        .calls = TABLE_OF(struct call_record, 1),
        .modules = TABLE_OF(struct module_record, 1),
        .regions = TABLE_OF(struct region_record, 1),
        .communicators = TABLE_OF(struct communicator_record, 1),
        .scripts = TABLE_OF(struct script_record, 1),
        .files = TABLE_OF(struct named_file, 1),
        .currents = TABLE_OF(struct current_record, 1),
        .objects = TABLE_OF(struct object_total, 3),
        .syncs = ARRAY_OF(struct sync_record),
        .notes = ARRAY_OF(struct note_record),
        .anchors = ARRAY_OF(struct anchor),
        .threads = TABLE_OF(struct thread_facts, 1),
        .sites = TABLE_OF(struct site_total, 2),
        .region_totals = TABLE_OF(struct region_total, 1),
        .sizes = TABLE_OF(struct size_total, 1),
        .code_addresses = TABLE_OF(struct frame_total, 1),
        .relays = TABLE_OF(struct relay_record, 1),
        .counters = TABLE_OF(struct counter_record, 1),
        .queueing = TABLE_OF(struct queueing_record, 1),
        .sync_totals = TABLE_OF(struct sync_total, 3),
        .team_workers = TABLE_OF(struct team_worker_record, 1),
        .neighbours = ARRAY_OF(struct neighbour_record),
        .polls = TABLE_OF(struct poll_loop, 2),
        .first_new = TABLE_OF(struct first_new, 1),
        .mpe_ids = MPE_IDS_EMPTY,
        .forks = forks_empty(),
    };
    annotation_totals_init(&rank->annotations);
}

int rank_read_records(struct rank *rank, const struct run *run, struct error *error)
{
    struct reader *reader = reader_open(run, rank->number, error);
    if (!reader)
        return -1;
    for (const struct block *block; (block = reader_next(reader));) {
        add_anchor(&rank->anchors, block->anchor);
        rank->several_threads |= block->kind == BLOCK_EVENTS && block->thread != 0;
        rank->most_events += reader_most_events(reader);
        if (block->kind == BLOCK_RECORDS)
            rank_add_records(rank, reader_payload(reader));
    }
    rank->damage = reader_damage(reader);
    reader_close(reader);
    if (!rank->process.program || !rank->anchors.count)
        return error_set(error, "the stream %s", rank->damage ? rank->damage : "is empty");
    if (rank->process.ranks != run->ranks)
        return error_set(error, "the stream is of a job of %" PRIu64 " ranks, not of %u",
                         rank->process.ranks, run->ranks);
    settle_clock(rank);
    if (!rate_is_sound(rank->ns_per_tick))
        return error_set(error, "the stream's clock is damaged");
    settle_neighbours(&rank->neighbours);
    files_find_series(&rank->files, rank->number, run->ranks, &rank->pool);
    mpe_ids_settle(&rank->mpe_ids, &rank->regions, run);
    const struct gap after_window = rank->pauses.after_window;
    if (!rank->limited && after_window.to_ticks && after_window.from_ticks < rank->end_ticks) {
        rank->limited = true;
        rank->limit_ticks = after_window.from_ticks;
    }
    return 0;
}

int rank_load(struct rank *rank, const struct run *run, uint32_t number, struct error *error)
{
    rank_init(rank, number);
    return rank_read_records(rank, run, error);
}

void rank_free(struct rank *rank)
{
    struct table *tables[] = {
        &rank->calls,          &rank->modules,     &rank->regions,       &rank->communicators,
        &rank->threads,        &rank->sites,       &rank->region_totals, &rank->sizes,
        &rank->code_addresses, &rank->scripts,     &rank->files,         &rank->currents,
        &rank->objects,        &rank->relays,      &rank->queueing,      &rank->polls,
        &rank->first_new,      &rank->sync_totals, &rank->team_workers,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    array_free(&rank->syncs);
    array_free(&rank->notes);
    array_free(&rank->anchors);
    array_free(&rank->neighbours);
    pauses_free(&rank->pauses);
    table_free(&rank->counters);
    mpe_ids_free(&rank->mpe_ids);
    forks_free(&rank->forks);
    annotation_totals_free(&rank->annotations);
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
    call = call ? call : thread_call_record(id);
    return call ? call : &unknown;
}

struct named_file rank_file(const struct rank *rank, uint64_t id)
{
    const struct named_file *file = id ? table_find(&rank->files, &id) : NULL;
    return file ? *file : (struct named_file){0, "", ""};
}

const char *rank_region_name(const struct rank *rank, uint64_t identity)
{
    const struct region_record *region = table_find(&rank->regions, &identity);
    return region ? region->name : "(unknown region)";
}

const char *rank_event_name(const struct rank *rank, const struct signature *signature)
{
    if (signature->kind == EVENT_PHASE && !signature->object)
        return "";
    if (kind_is_annotation(signature->kind))
        return rank_region_name(rank, signature->object);
    if (signature->kind == EVENT_SKIP)
        return NAME_UNTRACED;
    return signature->kind == EVENT_OVERHEAD ? "mpiprof" : rank_call(rank, signature->call)->name;
}

bool rank_is_relay(const struct rank *rank, uint64_t thread)
{
    return table_find(&rank->relays, &thread) ||
           table_find(&rank->relays, &(uint64_t){EVERY_THREAD});
}

const char *thread_name_suffix(const struct rank *rank, uint64_t thread)
{
    if (rank_is_relay(rank, thread))
        return " (relay)";
    return table_find(&rank->team_workers, &thread) ? " (OpenMP)" : "";
}

bool rank_has_syncs(const struct rank *rank)
{
    bool has_syncs = false;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        has_syncs |= thread->total.syncs != 0;
    return has_syncs;
}

uint64_t rank_paused_ns(const struct rank *rank, uint64_t from_ticks, uint64_t to_ticks)
{
    if (to_ticks <= from_ticks)
        return 0;
    return rank_ns(rank, to_ticks - from_ticks -
                             (unpaused_ticks(&rank->pauses, to_ticks) -
                              unpaused_ticks(&rank->pauses, from_ticks)));
}

const struct call_record *rank_collective(const struct rank *rank, uint64_t call,
                                          uint64_t communicator)
{
    const struct call_record *made = rank_call(rank, call);
    const struct communicator_record *channel =
        made->class == CLASS_START ? table_find(&rank->communicators, &communicator) : NULL;
    return channel && channel->call ? rank_call(rank, channel->call - 1) : made;
}

bool rank_totals_are_of(const struct rank *rank, const struct thread_facts *thread)
{
    TABLE_EACH (const struct thread_facts, other, &rank->threads)
        if (other->total.calls && other != thread)
            return false;
    return thread->total.calls && !rank->windowed && !rank->limited && !rank->damage;
}
