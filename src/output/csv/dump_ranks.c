/* The tables that list what each rank recorded: events, samples and its communicators. */

#include "output/csv/dump.h"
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

static void write_flags(struct csv *csv, uint32_t flags)
{
    static const struct {
        uint32_t flag;
        const char *name;
    } names[] = {
        {FLAG_PART, "part"},           {FLAG_NESTED, "nested"},     {FLAG_FAILED, "failed"},
        {FLAG_CANCELLED, "cancelled"}, {FLAG_WILDCARD, "wildcard"},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (flags & names[i].flag)
            buffer_format(&text, "%s%s", text.size ? " " : "", names[i].name);
    csv_text(csv, text.size ? buffer_text(&text) : "");
    buffer_free(&text);
}

/* An annotation's id, value and text. */
static void write_payload(struct csv *csv, const struct event *event)
{
    const unsigned kind = event->signature->kind;
    if (kind >= EVENT_PAIR_BEGIN && kind <= EVENT_PICK_UP)
        csv_format(csv, "%" PRIu64, event_value(event, 0));
    else
        csv_text(csv, "");
    if (kind == EVENT_VALUE)
        csv_format(csv, "%.17g", double_of(event_value(event, 0)));
    else
        csv_text(csv, "");
    csv_text(csv, kind_is_annotation(kind) ? event_text(event).text : "");
}

static void write_event(void *context, const struct event *event)
{
    struct dump *dump = ((struct dump_place *)context)->dump;
    const struct rank *rank = ((struct dump_place *)context)->rank;
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    struct csv *csv = &dump->csv;
    if (!kind_name(kind) || event->untimed)
        return;
    bool refers = kind_refers_to_request(kind);
    dump_event_id(dump, rank->number, event->id);
    csv_integer(csv, rank->number);
    csv_integer(csv, event_thread(event->id));
    csv_text(csv, kind_name(kind));
    csv_text(csv, rank_event_name(rank, signature));
    dump_time(dump, rank->number, event->enter_ticks);
    dump_time(dump, rank->number, event->exit_ticks);
    csv_integer(csv, (int64_t)calls_in_event(event));
    dump_communicator(dump, kind_is_call(kind) && !refers ? signature->object : 0);
    dump_peer_or_tag(dump, signature->peer);
    dump_peer_or_tag(dump, signature->tag);
    csv_integer(csv, (int64_t)signature->bytes);
    if (refers)
        dump_event_id(dump, rank->number, request_of(signature, event->id));
    else
        csv_text(csv, "");
    write_flags(csv, signature->flags);
    dump_code_address(dump, rank, code_address_of_call(signature->site, signature->call));
    write_payload(csv, event);
    csv_end_row(csv);
}

static bool can_write(void *context)
{
    return !ferror(((struct dump_place *)context)->dump->csv.out);
}

static void write_rank_events(struct dump *dump, struct rank *rank)
{
    rank_walk_events(dump->worker->run, rank,
                     &(struct walker){write_event, can_write, &(struct dump_place){dump, rank}});
}

static void write_events(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_rank_events);
}

const struct dump_table events_table = {
    "events",
    "event rank thread kind name enter_ns exit_ns calls comm peer tag bytes request flags "
    "function file line id value text",
    write_events,
    .needs_events = true,
};

/* Outermost first, between semicolons, as flame graph tools take them. */
static void write_stack(struct dump *dump, const struct rank *rank, const struct sample *sample)
{
    struct array names = ARRAY_OF(const char *);
    struct symbol symbol;
    for (uint64_t frame = 0; frame < sample->depth; frame++)
        for (uint64_t level = 0;
             symbols_find(&dump->merged->symbols, rank, sample->frames[frame], level, &symbol);
             level++)
            array_push(&names, &symbol.function);
    struct buffer text = {0};
    for (size_t i = names.count; i-- > 0;)
        buffer_format(&text, "%s%s", *(const char **)array_at(&names, i), i ? ";" : "");
    csv_text(&dump->csv, buffer_text(&text));
    buffer_free(&text);
    array_free(&names);
}

static void write_sample(void *context, const struct sample *sample)
{
    static const char *const kinds[] = {"application", "mpi", "profiler"};
    struct dump *dump = ((struct dump_place *)context)->dump;
    const struct rank *rank = ((struct dump_place *)context)->rank;
    struct csv *csv = &dump->csv;
    if (sample->kind >= COUNT_OF(kinds))
        return;
    csv_integer(csv, rank->number);
    csv_integer(csv, (int64_t)sample->thread);
    dump_time(dump, rank->number, sample->ticks);
    csv_integer(csv, (int64_t)sample->cpu_ns);
    csv_text(csv, kinds[sample->kind]);
    csv_text(csv, sample->kind == SAMPLE_MPI ? rank_call(rank, sample->call)->name : "");
    dump_code_address(dump, rank, sample->depth ? sample->frames[0] : 0);
    csv_text(csv, sample->depth ? module_name(rank, sample->frames[0]) : "");
    write_stack(dump, rank, sample);
    csv_end_row(csv);
}

static void write_rank_samples(struct dump *dump, struct rank *rank)
{
    rank_walk_samples(dump->worker->run, rank->number, write_sample,
                      &(struct dump_place){dump, rank});
}

static void write_samples(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_rank_samples);
}

const struct dump_table samples_table = {
    "samples",
    "rank thread time_ns cpu_ns kind call function file line module stack",
    write_samples,
};

static void write_rank_members(struct dump *dump, struct rank *rank)
{
    struct csv *csv = &dump->csv;
    TABLE_EACH (const struct communicator_record, communicator, &rank->communicators) {
        dump_communicator(dump, communicator->identity);
        csv_integer(csv, rank->number);
        csv_integer(csv, (int64_t)communicator->rank);
        csv_integer(csv, (int64_t)communicator->members);
        csv_text(csv, communicator->name);
        csv_text(csv, communicator->made_by);
        dump_communicator(dump, communicator->parent);
        csv_end_row(csv);
    }
}

static void write_members(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_rank_members);
}

const struct dump_table members_table = {
    "members",
    "comm rank rank_in_comm members name made_by parent",
    write_members,
};
