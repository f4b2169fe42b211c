/* An OTF2 archive: a location for each thread, written one at a time. The library reports every
 * failure to a callback, so its results need no checks. */

#include <inttypes.h>
#include <stdlib.h>

#include "export/otf2_records.h"
#include "util/memory.h"

#define ARCHIVE_NAME "traces"
#define GROUP_BYTES_PER_RANK 10 /* The largest definition must fit in a chunk. */

struct otf2 {
    struct export *export;
    OTF2_Archive *archive;
    /* After a failed write, OTF2 3.0 has freed a buffer that it would use and free again. So
     * nothing more is flushed, and the archive is left open. */
    bool is_broken;
    struct definitions definitions;
    struct groups groups;
    struct links links;
    struct records records;
    uint32_t ranks;
    int64_t first_ns, last_ns;
    int64_t real_start_ns; /* The time of day at the start of the run. */
};

static OTF2_ErrorCode note_failure(void *context, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments)
{
    struct otf2 *otf2 = context;
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code <= OTF2_SUCCESS)
        return code;
    otf2->is_broken = true;
    error_set(&otf2->export->worker->error, "cannot write %s: %s", otf2->export->name,
              OTF2_Error_GetDescription(code));
    return code;
}

static OTF2_FlushType may_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                void *writer, bool is_last)
{
    (void)type, (void)location, (void)writer, (void)is_last;
    return ((struct otf2 *)context)->is_broken ? OTF2_NO_FLUSH : OTF2_FLUSH;
}

/* Being refused a second chunk makes the library write the first. Left alone, it holds 128 MiB. */
static void *give_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t bytes)
{
    (void)context, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = memory_resize(NULL, bytes));
}

static void take_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool is_last)
{
    (void)context, (void)type, (void)location, (void)is_last;
    free(*chunk);
    *chunk = NULL;
}

static void describe_call(struct otf2 *otf2, const struct slice *slice)
{
    OTF2_AttributeList *attributes = otf2->records.attributes;
    const struct signature *signature = &slice->signature;
    struct site site = define_site(&otf2->definitions, &otf2->export->merged->symbols,
                                   otf2->records.rank, signature->site);
    OTF2_AttributeList_AddSourceCodeLocationRef(attributes, ATTRIBUTE_SOURCE, site.source);
    OTF2_AttributeList_AddStringRef(attributes, ATTRIBUTE_CALLER, site.function);
    if (signature->flags & FLAG_FAILED)
        OTF2_AttributeList_AddUint8(attributes, ATTRIBUTE_FAILED, 1);
    if (!slice->is_unfinished)
        return;
    OTF2_AttributeList_AddUint8(attributes, ATTRIBUTE_UNFINISHED, 1);
    if (signature->peer >= 0)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_PEER, (uint32_t)signature->peer);
    if (signature->tag >= 0)
        OTF2_AttributeList_AddUint32(attributes, ATTRIBUTE_TAG, (uint32_t)signature->tag);
}

static void enter(void *context, const struct slice *slice, int64_t ns)
{
    struct otf2 *otf2 = context;
    struct records *records = &otf2->records;
    otf2->first_ns = LESSER(otf2->first_ns, ns);
    if (slice->calls != 1)
        OTF2_AttributeList_AddUint64(records->attributes, ATTRIBUTE_CALLS, slice->calls);
    if (slice->kind == SLICE_CALL)
        describe_call(otf2, slice);
    OTF2_EvtWriter_Enter(records->writer, records->attributes, (OTF2_TimeStamp)ns,
                         define_region(&otf2->definitions, records->rank, slice));
}

static void leave(void *context, const struct slice *slice, int64_t ns)
{
    struct otf2 *otf2 = context;
    otf2->last_ns = GREATER(otf2->last_ns, ns);
    OTF2_EvtWriter_Leave(otf2->records.writer, NULL, (OTF2_TimeStamp)ns,
                         define_region(&otf2->definitions, otf2->records.rank, slice));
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

/* Readers expect a file of local definitions for each location, even an empty one. */
static void write_thread(struct otf2 *otf2, const struct thread_facts *thread, uint32_t number)
{
    struct records *records = &otf2->records;
    const OTF2_LocationRef location = thread->thread << 32 | number;
    records->writer = OTF2_Archive_GetEvtWriter(otf2->archive, location);
    if (!records->writer)
        return;
    slices_walk(otf2->export, &otf2->links, records->rank, thread,
                &(struct thread_visitor){{enter, leave, otf2}, .act = act});
    if (otf2->is_broken)
        return;
    uint64_t events = 0;
    OTF2_EvtWriter_GetNumberOfEvents(records->writer, &events);
    OTF2_Archive_CloseEvtWriter(otf2->archive, records->writer);
    OTF2_Archive_CloseDefWriter(otf2->archive, OTF2_Archive_GetDefWriter(otf2->archive, location));
    OTF2_GlobalDefWriter_WriteLocation(
        otf2->definitions.writer, location,
        define_string(&otf2->definitions, path_format("Thread %" PRIu64, thread->thread).text),
        OTF2_LOCATION_TYPE_CPU_THREAD, events, number);
}

static void write_rank(void *context, struct rank *rank)
{
    struct otf2 *otf2 = context;
    struct records *records = &otf2->records;
    const uint32_t number = groups_number(&otf2->groups, rank->number);
    if (number == NOT_EXPORTED)
        return;
    if (!otf2->ranks++) {
        const struct anchor *anchor = array_last(&rank->anchors);
        otf2->real_start_ns = anchor->real_ns - timeline_ns(&otf2->export->merged->timeline,
                                                            rank->number, anchor->ticks);
    }
    records->rank = rank;
    define_rank(&otf2->definitions, rank, number);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (thread_has_slices(thread) && export_may_go_on(otf2->export))
            write_thread(otf2, thread, number);
    table_free(&records->accesses);
    table_free(&records->locks);
    table_free(&records->epochs);
    table_free(&records->open_files);
}

static void write_clock(struct otf2 *otf2)
{
    int64_t first_ns = LESSER(otf2->first_ns, otf2->last_ns);
    OTF2_GlobalDefWriter_WriteClockProperties(
        otf2->definitions.writer, NS_PER_S, (uint64_t)first_ns,
        (uint64_t)(otf2->last_ns - first_ns), (uint64_t)(otf2->real_start_ns + first_ns));
}

static void fill_archive(struct otf2 *otf2, OTF2_GlobalDefWriter *writer)
{
    struct export *export = otf2->export;
    definitions_open(&otf2->definitions, writer);
    groups_open(&otf2->groups, export, &otf2->definitions);
    links_open(
        &otf2->links, export,
        (struct link_rules){.count_members = groups_count_members, .context = &otf2->groups});
    otf2->records = (struct records){
        .groups = &otf2->groups,
        .attributes = OTF2_AttributeList_New(),
        .accesses = TABLE_OF(struct access, 2),
        .locks = TABLE_OF(struct access, 2),
        .epochs = TABLE_OF(struct epoch, 2),
        .open_files = TABLE_OF(uint64_t, 1),
    };
    OTF2_Archive_OpenEvtFiles(otf2->archive);
    OTF2_Archive_OpenDefFiles(otf2->archive);
    export_each_rank(export, write_rank, otf2);
    if (!otf2->is_broken) {
        OTF2_Archive_CloseDefFiles(otf2->archive);
        OTF2_Archive_CloseEvtFiles(otf2->archive);
    }
    if (export_may_go_on(export) && otf2->ranks != otf2->groups.ranks)
        error_set(&export->worker->error, "%s changed while it was read; try again",
                  export->run->folder.text);
    write_clock(otf2);
    groups_write(&otf2->groups);

    OTF2_AttributeList_Delete(otf2->records.attributes);
    links_close(&otf2->links);
    groups_close(&otf2->groups);
    definitions_close(&otf2->definitions);
}

static void write_otf2(struct export *export)
{
    static const OTF2_FlushCallbacks flushing = {may_flush};
    static const OTF2_MemoryCallbacks memory = {give_chunk, take_chunk};
    uint64_t definition_bytes =
        OTF2_CHUNK_SIZE_MIN + GROUP_BYTES_PER_RANK * ranges_count(export->ranks);
    struct otf2 otf2 = {export, .first_ns = INT64_MAX};
    OTF2_Error_RegisterCallback(note_failure, &otf2);
    otf2.archive = OTF2_Archive_Open(
        export->folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        LESSER(definition_bytes, OTF2_CHUNK_SIZE_MAX), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (otf2.archive) {
        OTF2_Archive_SetFlushCallbacks(otf2.archive, &flushing, &otf2);
        OTF2_Archive_SetMemoryCallbacks(otf2.archive, &memory, NULL);
        OTF2_Archive_SetSerialCollectiveCallbacks(otf2.archive);
        OTF2_Archive_SetCreator(otf2.archive, "mpiprof " PACKAGE_VERSION);
        OTF2_Archive_SetDescription(otf2.archive,
                                    json_text_at(export->merged->summary, "run.command"));
        OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(otf2.archive);
        if (writer)
            fill_archive(&otf2, writer);
        if (!otf2.is_broken)
            OTF2_Archive_Close(otf2.archive);
    }
    OTF2_Error_RegisterCallback(NULL, NULL);
}

const struct format otf2_format = {
    "otf2",
    "A folder with " ARCHIVE_NAME ".otf2, for Vampir and other readers of OTF2",
    write_otf2,
    .is_folder = true,
    .is_timeline = true,
};
