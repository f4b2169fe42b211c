/* The tables that list what each rank recorded: events, samples and its communicators. */

#include "output/csv/dump.h"
#include "trace/thread_calls.h"
#include "util/common.h"

static const char *kind_name(unsigned kind)
{
    static const char *const names[] = {
        [EVENT_CALL] = "call",
        [EVENT_SEND] = "send",
        [EVENT_RECEIVE] = "receive",
        [EVENT_POST] = "post",
        [EVENT_PROBE] = "probe",
        [EVENT_COMPLETE] = "complete",
        [EVENT_CANCEL] = "cancel",
        [EVENT_RELEASE] = "release",
        [EVENT_POLL] = "poll",
        [EVENT_COLLECTIVE] = "collective",
        [EVENT_BEGIN] = "begin",
        [EVENT_END] = "end",
        [EVENT_OVERHEAD] = "overhead",
        [EVENT_LIFE] = "life",
        [EVENT_PUT] = "put",
        [EVENT_GET] = "get",
        [EVENT_EPOCH_OPEN] = "open_epoch",
        [EVENT_EPOCH_CLOSE] = "close_epoch",
        [EVENT_FLUSH] = "flush",
        [EVENT_READ] = "read",
        [EVENT_WRITE] = "write",
        [EVENT_DRAIN] = "drain",
        [EVENT_SYNC] = "sync",
        [EVENT_SYNC_FOLD] = "sync_fold",
        [EVENT_CONSTRUCT] = "construct",
        [EVENT_SKIP] = "skip",
        [EVENT_MARK] = "mark",
        [EVENT_VALUE] = "value",
        [EVENT_PHASE] = "phase",
        [EVENT_PAIR_BEGIN] = "begin_pair",
        [EVENT_PAIR_END] = "end_pair",
        [EVENT_HAND_OFF] = "hand_off",
        [EVENT_PICK_UP] = "pick_up",
        [EVENT_INTERVAL] = "interval",
    };
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

static struct cell flags_cell(uint32_t flags)
{
    static const struct {
        uint32_t flag;
        const char *name;
    } names[] = {
        {FLAG_PART, "part"},           {FLAG_NESTED, "nested"},         {FLAG_FAILED, "failed"},
        {FLAG_CANCELLED, "cancelled"}, {FLAG_WILDCARD, "wildcard"},     {FLAG_IN_TEAM, "in_team"},
        {FLAG_HOLDING, "holding"},     {FLAG_UNTIL_TASK, "until_task"},
    };
    struct cell cell = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (flags & names[i].flag)
            cell = plain_cell("%s%s%s", cell.plain, *cell.plain ? " " : "", names[i].name);
    return cell;
}

static struct symbol symbol_at(struct dump *dump, uint64_t code_address)
{
    struct symbol symbol = {.function = "", .file = ""};
    if (code_address)
        symbols_find(&dump->reading.merged->symbols, dump->rank, code_address, 0, &symbol);
    return symbol;
}

#define SYMBOL_CELLS(symbol)                                                                       \
    text_cell((symbol).function), text_cell((symbol).file),                                        \
        CELL_IF((symbol).line, INTEGER_CELL((symbol).line))

/* Also those among threads. */
static uint64_t calls_of(const struct event *event)
{
    if (event->signature->kind == EVENT_SYNC_FOLD)
        return event_value(event, SYNC_FOLD_CALLS);
    return event->signature->kind == EVENT_SYNC ? 1 : calls_in_event(event);
}

static void write_event(void *context, const struct event *event)
{
    struct dump *dump = context;
    const uint32_t rank = dump->rank->number;
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    if (!kind_name(kind) || event->untimed ||
        !dump_has_ticks(dump, event->enter_ticks, event->exit_ticks))
        return;
    const bool refers = kind_refers_to_request(kind);
    const uint64_t value = event_value(event, 0);
    const struct symbol site =
        symbol_at(dump, code_address_of_call(signature->site, signature->call));
    const struct event_text text = event_text(event);
    const bool has_cause = kind == EVENT_SYNC && signature->flags & FLAG_VALUES;
    CSV_ROW(
        &dump->csv, event_cell(rank, event->id), INTEGER_CELL(rank),
        INTEGER_CELL(event_thread(event->id)), text_cell(kind_name(kind)),
        text_cell(rank_event_name(dump->rank, signature)),
        time_cell(dump, rank, event->enter_ticks), time_cell(dump, rank, event->exit_ticks),
        INTEGER_CELL(calls_of(event)),
        communicator_cell(kind_is_call(kind) && !refers ? signature->object : 0),
        peer_or_tag_cell(signature->peer), peer_or_tag_cell(signature->tag),
        INTEGER_CELL(signature->bytes),
        CELL_IF(refers, event_cell(rank, request_of(signature, event->id))),
        flags_cell(signature->flags), SYMBOL_CELLS(site),
        CELL_IF(kind >= EVENT_PAIR_BEGIN && kind <= EVENT_PICK_UP, plain_cell("%" PRIu64, value)),
        CELL_IF(kind == EVENT_VALUE, plain_cell("%.17g", double_of(value))),
        CELL_IF(kind_is_annotation(kind), text_cell(text.text)),
        CELL_IF(has_cause, event_cell(rank, event_value(event, SYNC_CAUSE_EVENT))),
        CELL_IF(has_cause,
                time_cell(dump, rank, event->exit_ticks - event_value(event, SYNC_CAUSE_TICKS))));
}

static bool can_write(void *dump)
{
    return !ferror(((struct dump *)dump)->csv.file);
}

static void write_events(struct dump *dump, struct rank *rank)
{
    rank_walk_events(dump->reading.run, rank, &(struct walker){write_event, can_write, dump});
}

const struct dump_table events_table = {
    "events",
    "event:text rank thread kind:text name:text enter_ns exit_ns calls comm:text peer:peer "
    "tag:peer "
    "bytes request:text flags:text function:text file:text line id:id value:number text:text "
    "cause:text cause_ns",
    write_events, .traits = NEEDS_EVENTS | FITS_A_COPY | BY_BOTH};

/* Outermost first, between semicolons, as flame graph tools take them. */
static void put_stack(struct dump *dump, const struct sample *sample, struct buffer *text)
{
    SCOPED(array) names = ARRAY_OF(const char *);
    struct symbol symbol;
    for (uint64_t frame = 0; frame < sample->depth; frame++)
        for (uint64_t level = 0; symbols_find(&dump->reading.merged->symbols, dump->rank,
                                              sample->frames[frame], level, &symbol);
             level++)
            array_push(&names, &symbol.function);
    for (size_t i = names.count; i-- > 0;)
        buffer_format(text, "%s%s", *(const char **)array_at(&names, i), i ? ";" : "");
}

static void write_sample(void *context, const struct sample *sample)
{
    static const char *const kinds[] = {[SAMPLE_APPLICATION] = "application",
                                        [SAMPLE_MPI] = "mpi",
                                        [SAMPLE_PROFILER] = "profiler",
                                        [SAMPLE_SYNC] = "sync",
                                        [SAMPLE_BLOCKED] = "blocked"};
    struct dump *dump = context;
    const struct rank *rank = dump->rank;
    if (sample->kind >= COUNT_OF(kinds) || !kinds[sample->kind] ||
        !(sample->ticks ? dump_has_ticks(dump, sample->ticks, sample->ticks)
                        : window_is_whole(dump->selection->window)))
        return;
    const struct symbol innermost = symbol_at(dump, sample->depth ? sample->frames[0] : 0);
    const bool is_blocked = sample->kind == SAMPLE_BLOCKED;
    SCOPED(buffer) stack = {0};
    put_stack(dump, sample, &stack);
    CSV_ROW(&dump->csv, INTEGER_CELL(rank->number), INTEGER_CELL(sample->thread),
            time_cell(dump, rank->number, sample->ticks), INTEGER_CELL(sample_cpu_ns(sample)),
            text_cell(kinds[sample->kind]),
            CELL_IF(sample->kind == SAMPLE_MPI || sample->kind == SAMPLE_SYNC,
                    text_cell(rank_call(rank, sample->call)->name)),
            SYMBOL_CELLS(innermost),
            CELL_IF(sample->depth, text_cell(module_name(rank, sample->frames[0]))),
            text_cell(buffer_text(&stack)), CELL_IF(is_blocked, INTEGER_CELL(sample->blocked_ns)),
            CELL_IF(is_blocked || sample->action, text_cell(action_name(sample->action))),
            CELL_IF(sample->file, text_cell(rank_file(rank, sample->file).name)));
}

static void write_samples(struct dump *dump, struct rank *rank)
{
    rank_walk_samples(dump->reading.run, rank, write_sample, dump);
}

const struct dump_table samples_table = {
    "samples",
    "rank thread time_ns cpu_ns kind:text call:text function:text file:text line module:text "
    "stack:text blocked_ns action:text target:text",
    write_samples, .traits = FITS_A_COPY | BY_BOTH};

static void write_members(struct dump *dump, struct rank *rank)
{
    TABLE_EACH (const struct communicator_record, record, &rank->communicators)
        CSV_ROW(&dump->csv, communicator_cell(record->identity), INTEGER_CELL(rank->number),
                INTEGER_CELL(record->rank), INTEGER_CELL(record->members), text_cell(record->name),
                text_cell(record->made_by), communicator_cell(record->parent));
}

const struct dump_table members_table = {
    "members", "comm:text rank rank_in_comm members name:text made_by:text parent:text",
    write_members, .traits = BY_RANK};
