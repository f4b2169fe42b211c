/* An OTF2 archive: its locations are written one at a time. The library reports every
 * failure to a callback, so its results need no checks. */

#include "output/export/otf2/otf2.h"

#include <stdlib.h>

#include "util/memory.h"

#define ARCHIVE_NAME "traces"
#define GROUP_BYTES_PER_THREAD 10 /* The largest definition must fit in a chunk. */

static OTF2_ErrorCode note_failure(void *context, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments)
{
    struct otf2 *otf2 = context;
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code <= OTF2_SUCCESS)
        return code;
    otf2->is_broken = true;
    error_set(&otf2->export->reading.worker.error, "cannot write %s: %s", otf2->export->draft.name,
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

static void write_rank(struct otf2 *otf2, const struct rank *rank)
{
    const uint32_t number = groups_number(&otf2->groups, rank->number);
    if (number == NOT_EXPORTED)
        return;
    if (!otf2->ranks++) {
        const struct anchor *anchor = array_last(&rank->anchors);
        otf2->real_start_ns =
            anchor->real_ns - reading_ns(&otf2->export->reading, rank->number, anchor->ticks);
    }
    otf2->rank = rank;
    define_rank(&otf2->definitions, rank, number);
    thread_teams_enter_rank(&otf2->teams, rank, number);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (thread_has_slices(thread) && worker_may_go_on(&otf2->export->reading.worker))
            otf2_write_thread(otf2, thread);
    otf2_write_memory(otf2);
    table_free(&otf2->accesses);
    table_free(&otf2->locks);
    table_free(&otf2->epochs);
    table_free(&otf2->collectives);
    table_free(&otf2->open_files);
}

static void write_clock(struct otf2 *otf2)
{
    int64_t first_ns = MIN(otf2->first_ns, otf2->last_ns);
    OTF2_GlobalDefWriter_WriteClockProperties(
        otf2->definitions.writer, NS_PER_S, (uint64_t)first_ns,
        (uint64_t)(otf2->last_ns - first_ns), (uint64_t)(otf2->real_start_ns + first_ns));
}

static void fill_archive(struct otf2 *otf2, OTF2_GlobalDefWriter *writer)
{
    struct export *export = otf2->export;
    definitions_open(&otf2->definitions, writer, &export->reading.merged->symbols);
    groups_open(&otf2->groups, export, &otf2->definitions);
    thread_teams_open(&otf2->teams, export, &otf2->definitions, otf2->groups.communicators);
    links_open(
        &otf2->links, export,
        (struct link_rules){.count_members = groups_count_members, .context = &otf2->groups});
    otf2->attributes = OTF2_AttributeList_New();
    OTF2_Archive_OpenEvtFiles(otf2->archive);
    OTF2_Archive_OpenDefFiles(otf2->archive);
    EXPORT_EACH_RANK (rank, export)
        write_rank(otf2, rank);
    otf2_write_lanes(otf2);
    if (!otf2->is_broken) {
        OTF2_Archive_CloseDefFiles(otf2->archive);
        OTF2_Archive_CloseEvtFiles(otf2->archive);
    }
    if (worker_may_go_on(&export->reading.worker) && otf2->ranks != otf2->groups.ranks)
        error_set(&export->reading.worker.error, "%s changed while it was read; try again",
                  export->reading.run->folder.text);
    write_clock(otf2);
    thread_teams_close(&otf2->teams, groups_close(&otf2->groups));

    OTF2_AttributeList_Delete(otf2->attributes);
    links_close(&otf2->links);
    definitions_close(&otf2->definitions);
}

static void write_otf2(struct export *export)
{
    static const OTF2_FlushCallbacks flushing = {may_flush};
    static const OTF2_MemoryCallbacks memory = {give_chunk, take_chunk};
    uint64_t definition_bytes = OTF2_CHUNK_SIZE_MIN;
    LIST_EACH (rank, export->reading.merged->summary->ranks)
        if (ranges_have(export->reading.ranks, (uint64_t)rank->rank))
            definition_bytes += GROUP_BYTES_PER_THREAD * (uint64_t)MAX(rank->threads, 1);
    struct otf2 otf2 = {export,
                        .first_ns = INT64_MAX,
                        .accesses = TABLE_OF(struct access, 2),
                        .locks = TABLE_OF(struct access, 2),
                        .epochs = TABLE_OF(struct epoch, 2),
                        .collectives = TABLE_OF(struct action, 1),
                        .open_files = TABLE_OF(uint64_t, 1)};
    OTF2_Error_RegisterCallback(note_failure, &otf2);
    otf2.archive = OTF2_Archive_Open(
        export->draft.path.text, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        MIN(definition_bytes, OTF2_CHUNK_SIZE_MAX), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (otf2.archive) {
        OTF2_Archive_SetFlushCallbacks(otf2.archive, &flushing, &otf2);
        OTF2_Archive_SetMemoryCallbacks(otf2.archive, &memory, NULL);
        OTF2_Archive_SetSerialCollectiveCallbacks(otf2.archive);
        OTF2_Archive_SetCreator(otf2.archive, "mpiprof " PACKAGE_VERSION);
        OTF2_Archive_SetDescription(otf2.archive, export->reading.merged->summary->run.command);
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
