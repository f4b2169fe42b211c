/* The locations of an OTF2 archive: threads, their lanes, and each rank's memory. */

#include "output/export/otf2/otf2.h"
#include "output/export/timeline/lanes.h"
#include "output/export/timeline/readings.h"

static void describe_call(struct otf2 *otf2, const struct slice *slice)
{
    OTF2_AttributeList *attributes = otf2->records.attributes;
    const struct signature *signature = &slice->signature;
    struct site site =
        define_site(&otf2->definitions, &otf2->export->merged->symbols, otf2->records.rank,
                    code_address_of_call(signature->site, signature->call));
    OTF2_AttributeList_AddSourceCodeLocationRef(attributes, ATTRIBUTE_SOURCE, site.source);
    OTF2_AttributeList_AddStringRef(attributes, ATTRIBUTE_CALLER, site.function);
    if (signature->flags & FLAG_FAILED)
        OTF2_AttributeList_AddUint8(attributes, ATTRIBUTE_FAILED, 1);
    if (!slice->is_unfinished)
        return;
    if (signature->peer >= 0)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_PEER, (uint32_t)signature->peer);
    if (signature->tag >= 0)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_TAG, (uint32_t)signature->tag);
}

static void describe_span(OTF2_AttributeList *attributes, const struct slice *slice)
{
    const struct user_span *span = slice->span;
    if (slice->kind == SLICE_PAIR && !slice->is_unfinished)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_END_RANK, (uint32_t)span->end_rank);
    if (span->flags & SPAN_AMBIGUOUS)
        OTF2_AttributeList_AddUint8(attributes, ATTRIBUTE_AMBIGUOUS, 1);
    if (span->flags & SPAN_HALF_TRACED)
        OTF2_AttributeList_AddUint8(attributes, ATTRIBUTE_HALF_TRACED, 1);
}

static void describe_text(struct otf2 *otf2, const char *text)
{
    if (text)
        OTF2_AttributeList_AddStringRef(otf2->records.attributes, ATTRIBUTE_TEXT,
                                        define_text(&otf2->definitions, text));
}

static OTF2_TimeStamp stamp(struct otf2 *otf2, int64_t ns)
{
    otf2->first_ns = MIN(otf2->first_ns, ns);
    otf2->last_ns = MAX(otf2->last_ns, ns);
    return (OTF2_TimeStamp)ns;
}

static void enter(void *context, const struct slice *slice, int64_t ns)
{
    struct otf2 *otf2 = context;
    struct records *records = &otf2->records;
    if (slice->calls != 1)
        OTF2_AttributeList_AddUint64(records->attributes, ATTRIBUTE_CALLS, slice->calls);
    if (slice->is_unfinished)
        OTF2_AttributeList_AddUint8(records->attributes, ATTRIBUTE_UNFINISHED, 1);
    if (slice_key_name(slice))
        OTF2_AttributeList_AddUint64(
            records->attributes, slice->kind == SLICE_PHASE ? ATTRIBUTE_ITERATION : ATTRIBUTE_ID,
            slice->key);
    if (slice->kind == SLICE_CALL)
        describe_call(otf2, slice);
    else if (slice->span)
        describe_span(records->attributes, slice);
    describe_text(otf2, slice->text);
    OTF2_EvtWriter_Enter(records->writer, records->attributes, stamp(otf2, ns),
                         define_region(&otf2->definitions, records->rank, slice));
}

static void leave(void *context, const struct slice *slice, int64_t ns)
{
    struct otf2 *otf2 = context;
    struct records *records = &otf2->records;
    describe_text(otf2, slice->text);
    OTF2_EvtWriter_Leave(records->writer, records->attributes, stamp(otf2, ns),
                         define_region(&otf2->definitions, records->rank, slice));
}

/* Any but a value is a region without length, which every reader shows. */
static void note_moment(void *context, const struct slice *moment, int64_t ns)
{
    struct otf2 *otf2 = context;
    if (moment->kind == SLICE_VALUE) {
        OTF2_EvtWriter_Metric(otf2->records.writer, NULL, stamp(otf2, ns),
                              define_value(&otf2->definitions, moment->name), 1,
                              &(OTF2_Type){OTF2_TYPE_DOUBLE},
                              &(OTF2_MetricValue){.floating_point = moment->value});
    } else {
        enter(otf2, moment, ns);
        leave(otf2, &(struct slice){moment->kind, .name = moment->name}, ns);
    }
}

static void act(void *context, const struct actions *actions)
{
    struct records *records = &((struct otf2 *)context)->records;
    const struct signature *signature = &actions->first->signature;
    struct call_records call = {actions->first, actions->end, (OTF2_TimeStamp)actions->enter_ns,
                                (OTF2_TimeStamp)actions->exit_ns,
                                rank_call(records->rank, signature->call)->name};
    if (signature->object && !kind_refers_to_request(signature->kind))
        call.object = groups_object(records->groups, signature->object, records->rank->number);
    if (call.object && call.object->flags & COMMUNICATOR_WINDOW) {
        write_one_sided(records, &call);
    } else {
        write_communication(records, &call);
        write_file_access(records, &call);
    }
}

static bool open_location(struct otf2 *otf2, uint64_t thread, uint32_t group)
{
    otf2->location = thread << 32 | group;
    otf2->records.writer =
        otf2->is_broken ? NULL : OTF2_Archive_GetEvtWriter(otf2->archive, otf2->location);
    return otf2->records.writer;
}

static bool open_extra_location(struct otf2 *otf2, uint32_t group)
{
    return open_location(otf2, (uint64_t)MAX_THREADS + otf2->extra_locations++, group);
}

static OTF2_LocationGroupRef group_of_location(const struct otf2 *otf2)
{
    return (uint32_t)otf2->location;
}

/* Readers expect a file of local definitions for each location, even an empty one. */
static void close_location(struct otf2 *otf2, OTF2_LocationType type, const char *name)
{
    if (otf2->is_broken)
        return;
    uint64_t events = 0;
    OTF2_EvtWriter_GetNumberOfEvents(otf2->records.writer, &events);
    OTF2_Archive_CloseEvtWriter(otf2->archive, otf2->records.writer);
    OTF2_Archive_CloseDefWriter(otf2->archive,
                                OTF2_Archive_GetDefWriter(otf2->archive, otf2->location));
    OTF2_GlobalDefWriter_WriteLocation(otf2->definitions.writer, otf2->location,
                                       define_string(&otf2->definitions, name), type, events,
                                       group_of_location(otf2));
}

void otf2_write_thread(struct otf2 *otf2, const struct thread_facts *thread)
{
    const struct rank *rank = otf2->records.rank;
    if (!open_location(otf2, thread->thread, groups_number(&otf2->groups, rank->number)))
        return;
    export_thread(
        otf2->export, &otf2->links, rank, thread,
        &(struct thread_visitor){{enter, leave, otf2}, .act = act, .moment = note_moment});
    close_location(otf2, OTF2_LOCATION_TYPE_CPU_THREAD,
                   path_format("Thread %" PRIu64 "%s", thread->thread,
                               rank_is_relay(rank, thread->thread) ? " (relay)" : "")
                       .text);
}

static void count_reading(void *count, int64_t ns, uint64_t bytes)
{
    (void)ns, (void)bytes;
    ++*(uint64_t *)count;
}

static void write_reading(void *context, int64_t ns, uint64_t bytes)
{
    struct otf2 *otf2 = context;
    OTF2_EvtWriter_Metric(otf2->records.writer, NULL, stamp(otf2, ns), otf2->memory, 1,
                          &(OTF2_Type){OTF2_TYPE_UINT64},
                          &(OTF2_MetricValue){.unsigned_int = bytes});
}

void otf2_write_memory(struct otf2 *otf2)
{
    const struct rank *rank = otf2->records.rank;
    uint64_t readings = 0;
    readings_walk(otf2->export, rank, count_reading, &readings);
    if (!readings || !open_extra_location(otf2, groups_number(&otf2->groups, rank->number)))
        return;
    otf2->memory = reserve_memory_metric(&otf2->definitions);
    readings_walk(otf2->export, rank, write_reading, otf2);
    close_location(otf2, OTF2_LOCATION_TYPE_METRIC, "Memory");
    define_memory_metric(&otf2->definitions, otf2->memory, otf2->location, group_of_location(otf2));
}

static void begin_lane(void *context, struct lane lane)
{
    struct otf2 *otf2 = context;
    open_extra_location(otf2, groups_number(&otf2->groups, (int64_t)lane.rank));
}

static void end_lane(void *otf2, struct lane lane)
{
    struct path name =
        lane.number == LANE_OF_PHASES
            ? path_format("Thread %" PRIu64 " phases", lane.thread)
            : path_format("Thread %" PRIu64 " pairs %" PRIu64, lane.thread, lane.number);
    close_location(otf2, OTF2_LOCATION_TYPE_CPU_THREAD, name.text);
}

void otf2_write_lanes(struct otf2 *otf2)
{
    otf2->records.rank = NULL;
    definitions_forget_names(&otf2->definitions);
    lanes_walk(otf2->export, &(struct lane_visitor){{enter, leave, otf2}, begin_lane, end_lane});
}
