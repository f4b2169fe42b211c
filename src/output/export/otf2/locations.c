/* The locations of an OTF2 archive: threads, their lanes, and each rank's memory. */

#include "output/export/otf2/otf2.h"

static void describe_call(struct otf2 *otf2, const struct export_slice *slice)
{
    OTF2_AttributeList *attributes = otf2->attributes;
    const struct signature *signature = &slice->signature;
    struct site site =
        define_site(&otf2->definitions, &otf2->export->reading.merged->symbols, otf2->rank,
                    code_address_of_call(signature->site, signature->call));
    OTF2_AttributeList_AddSourceCodeLocationRef(attributes, ATTRIBUTE_SOURCE, site.source);
    OTF2_AttributeList_AddStringRef(attributes, ATTRIBUTE_CALLER, site.function);
    if (slice_waited(slice))
        OTF2_AttributeList_AddStringRef(
            attributes, ATTRIBUTE_WAIT_KIND,
            define_string(&otf2->definitions, wait_kind_name(slice->cause.kind)));
    if (!slice->is_unfinished)
        return;
    if (signature->peer >= 0)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_PEER, (uint32_t)signature->peer);
    if (signature->tag >= 0)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_TAG, (uint32_t)signature->tag);
}

static void add_attribute(void *attributes, enum attribute attribute, uint64_t value)
{
    if (attribute_kinds[attribute].bits == 8)
        OTF2_AttributeList_AddUint8(attributes, attribute, (uint8_t)value);
    else if (attribute_kinds[attribute].bits == 32)
        OTF2_AttributeList_AddUint32(attributes, attribute, (uint32_t)value);
    else
        OTF2_AttributeList_AddUint64(attributes, attribute, value);
}

static void describe_text(struct otf2 *otf2, const char *text)
{
    if (text)
        OTF2_AttributeList_AddStringRef(otf2->attributes, ATTRIBUTE_TEXT,
                                        define_text(&otf2->definitions, text));
}

static OTF2_TimeStamp stamp(struct otf2 *otf2, int64_t ns)
{
    otf2->first_ns = MIN(otf2->first_ns, ns);
    otf2->last_ns = MAX(otf2->last_ns, ns);
    return (OTF2_TimeStamp)ns;
}

static void enter(void *context, const struct export_slice *slice, int64_t ns)
{
    struct otf2 *otf2 = context;
    if (slice->kind == SLICE_CALL && slice->signature.kind == EVENT_SYNC)
        thread_teams_before_call(&otf2->teams, otf2->writer, slice->key, (OTF2_TimeStamp)ns);
    slice_each_attribute(slice, add_attribute, otf2->attributes);
    if (slice->kind == SLICE_CALL &&
        (slice->signature.site || slice_is_mpi_call(slice) || slice_waited(slice)))
        describe_call(otf2, slice);
    describe_text(otf2, slice->text);
    OTF2_EvtWriter_Enter(otf2->writer, otf2->attributes, stamp(otf2, ns),
                         define_region(&otf2->definitions, otf2->rank, slice));
}

static void leave(void *context, const struct export_slice *slice, int64_t ns)
{
    struct otf2 *otf2 = context;
    describe_text(otf2, slice->text);
    OTF2_EvtWriter_Leave(otf2->writer, otf2->attributes, stamp(otf2, ns),
                         define_region(&otf2->definitions, otf2->rank, slice));
    if (slice->kind == SLICE_CALL && slice->signature.kind == EVENT_SYNC)
        thread_teams_after_call(&otf2->teams, otf2->writer, slice->key, (OTF2_TimeStamp)ns);
}

/* Any but a value is a region without length, which every reader shows. */
static void note_moment(void *context, const struct export_slice *moment, int64_t ns)
{
    struct otf2 *otf2 = context;
    if (moment->kind == SLICE_VALUE) {
        OTF2_EvtWriter_Metric(otf2->writer, NULL, stamp(otf2, ns),
                              define_metric(&otf2->definitions, moment->name, false), 1,
                              &(OTF2_Type){OTF2_TYPE_DOUBLE},
                              &(OTF2_MetricValue){.floating_point = moment->value});
    } else {
        enter(otf2, moment, ns);
        leave(otf2, &(struct export_slice){moment->kind, .name = moment->name}, ns);
    }
}

static void act(void *context, const struct actions *actions)
{
    struct otf2 *otf2 = context;
    const struct signature *signature = &actions->first->signature;
    struct call_records call = {actions->first, actions->end, (OTF2_TimeStamp)actions->enter_ns,
                                (OTF2_TimeStamp)actions->exit_ns,
                                rank_call(otf2->rank, signature->call)->name};
    if (signature->object && !kind_refers_to_request(signature->kind))
        call.object = groups_object(&otf2->groups, signature->object, otf2->rank->number);
    if (call.object && call.object->flags & COMMUNICATOR_WINDOW) {
        write_one_sided(otf2, &call);
    } else {
        write_communication(otf2, &call);
        write_file_access(otf2, &call);
    }
}

/* The low half of a location's id is its group. */
static bool open_location(struct otf2 *otf2, uint64_t thread, uint32_t rank)
{
    otf2->location = thread << 32 | groups_number(&otf2->groups, rank);
    otf2->writer =
        otf2->is_broken ? NULL : OTF2_Archive_GetEvtWriter(otf2->archive, otf2->location);
    return otf2->writer;
}

static bool open_extra_location(struct otf2 *otf2, uint32_t rank)
{
    return open_location(otf2, (uint64_t)MAX_THREADS + otf2->extra_locations++, rank);
}

/* Readers expect a file of local definitions for each location, even an empty one. */
static void close_location(struct otf2 *otf2, OTF2_LocationType type, const char *name)
{
    if (otf2->is_broken)
        return;
    uint64_t events = 0;
    OTF2_EvtWriter_GetNumberOfEvents(otf2->writer, &events);
    OTF2_Archive_CloseEvtWriter(otf2->archive, otf2->writer);
    OTF2_Archive_CloseDefWriter(otf2->archive,
                                OTF2_Archive_GetDefWriter(otf2->archive, otf2->location));
    OTF2_GlobalDefWriter_WriteLocation(otf2->definitions.writer, otf2->location,
                                       define_string(&otf2->definitions, name), type, events,
                                       (OTF2_LocationGroupRef)otf2->location);
}

void otf2_write_thread(struct otf2 *otf2, const struct thread_facts *thread)
{
    const struct rank *rank = otf2->rank;
    if (!open_location(otf2, thread->thread, rank->number))
        return;
    thread_walk(otf2->export, &otf2->links, rank, thread,
                &(struct thread_visitor){{enter, leave, otf2}, .act = act, .moment = note_moment});
    close_location(otf2, OTF2_LOCATION_TYPE_CPU_THREAD,
                   path_format("Thread %" PRIu64 "%s", thread->thread,
                               thread_name_suffix(rank, thread->thread))
                       .text);
}

/* The metric's definition must follow that of its location. */
void otf2_write_memory(struct otf2 *otf2)
{
    SCOPED(array) uses = export_memory(otf2->export, otf2->rank);
    if (!uses.count || !open_extra_location(otf2, otf2->rank->number))
        return;
    const OTF2_MetricRef class = define_metric(&otf2->definitions, "resident memory", true);
    const OTF2_MetricRef metric = otf2->definitions.counts[DEFINED_METRIC]++;
    ARRAY_EACH (const struct memory_use, use, &uses)
        OTF2_EvtWriter_Metric(otf2->writer, NULL, stamp(otf2, use->ns), metric, 1,
                              &(OTF2_Type){OTF2_TYPE_UINT64},
                              &(OTF2_MetricValue){.unsigned_int = use->bytes});
    close_location(otf2, OTF2_LOCATION_TYPE_METRIC, "Memory");
    OTF2_GlobalDefWriter_WriteMetricInstance(otf2->definitions.writer, metric, class,
                                             otf2->location, OTF2_SCOPE_LOCATION_GROUP,
                                             (OTF2_LocationGroupRef)otf2->location);
}

static void begin_lane(void *otf2, const struct laid_span *first)
{
    open_extra_location(otf2, location_rank(first->location));
}

static void end_lane(void *otf2, const struct laid_span *first)
{
    const uint64_t thread = location_thread(first->location);
    struct path name =
        first->group == LANES_OF_PHASES
            ? path_format("Thread %" PRIu64 " phases", thread)
            : path_format("Thread %" PRIu64 " pairs %" PRIu64, thread, first->lane + 1);
    close_location(otf2, OTF2_LOCATION_TYPE_CPU_THREAD, name.text);
}

void otf2_write_lanes(struct otf2 *otf2)
{
    otf2->rank = NULL;
    definitions_forget_names(&otf2->definitions);
    lanes_walk(otf2->export, &(struct thread_visitor){{enter, leave, otf2},
                                                      .begin_lane = begin_lane,
                                                      .end_lane = end_lane});
}
