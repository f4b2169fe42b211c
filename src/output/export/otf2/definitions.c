#include "output/export/otf2/definitions.h"

#include <inttypes.h>

#include "util/common.h"
#include "util/hash.h"
#include "util/text.h"

#define MACHINE_NODE 0 /* The root of the system tree. */
#define MAX_KEPT_TEXTS 65536

struct reference {
    uint64_t kind, key;
    uint32_t number;
};

/* OTF2 wants each kind of definition numbered in the order it is written. */
static bool is_new(struct definitions *definitions, enum definition_kind kind, uint64_t key,
                   uint32_t *number)
{
    const struct reference fresh = {kind, key, definitions->counts[kind]};
    const struct reference *known = table_find(&definitions->references, &fresh);
    *number = known ? known->number : definitions->counts[kind]++;
    if (!known)
        table_put(&definitions->references, &fresh);
    return !known;
}

OTF2_StringRef define_string(struct definitions *definitions, const char *text)
{
    OTF2_StringRef string;
    if (is_new(definitions, DEFINED_STRING, hash_text(0, text), &string)) {
        SCOPED(buffer) valid = {0};
        text_as_utf8(text, &valid);
        OTF2_GlobalDefWriter_WriteString(definitions->writer, string, buffer_text(&valid));
    }
    return string;
}

OTF2_StringRef define_text(struct definitions *definitions, const char *text)
{
    struct table *references = &definitions->references;
    const size_t count = references->entries.count;
    const OTF2_StringRef string = define_string(definitions, text);
    if (references->entries.count > MAX(count, MAX_KEPT_TEXTS))
        table_remove(references, table_find(references, array_last(&references->entries)));
    return string;
}

static void define_attribute(struct definitions *definitions, OTF2_AttributeRef attribute,
                             OTF2_Type type, const char *name, const char *description)
{
    const OTF2_StringRef named = define_string(definitions, name);
    OTF2_GlobalDefWriter_WriteAttribute(definitions->writer, attribute, named,
                                        define_string(definitions, description), type);
}

static void define_attributes(struct definitions *definitions)
{
    static const OTF2_Type types[] = {
        [8] = OTF2_TYPE_UINT8, [32] = OTF2_TYPE_UINT32, [64] = OTF2_TYPE_UINT64};
    for (OTF2_AttributeRef i = 0; i < SLICE_ATTRIBUTES; i++)
        define_attribute(definitions, i, types[attribute_kinds[i].bits], attribute_kinds[i].name,
                         attribute_kinds[i].description);
    define_attribute(definitions, ATTRIBUTE_SOURCE, OTF2_TYPE_SOURCE_CODE_LOCATION,
                     "SOURCE_CODE_LOCATION", "Where the call was made");
    define_attribute(definitions, ATTRIBUTE_CALLER, OTF2_TYPE_STRING, "caller",
                     "The function that made the call");
    define_attribute(definitions, ATTRIBUTE_PEER, OTF2_TYPE_UINT32, "peer",
                     "The rank in MPI_COMM_WORLD that it waited for");
    define_attribute(definitions, ATTRIBUTE_TAG, OTF2_TYPE_UINT32, "tag",
                     "The tag that it waited for");
    define_attribute(definitions, ATTRIBUTE_TEXT, OTF2_TYPE_STRING, "text", "The user's text");
    define_attribute(definitions, ATTRIBUTE_WAIT_KIND, OTF2_TYPE_STRING, "wait",
                     "The kind of its wait for another thread");
}

static void define_node(struct definitions *definitions, OTF2_SystemTreeNodeRef node,
                        const char *name)
{
    bool is_host = node != MACHINE_NODE;
    OTF2_StringRef class = define_string(definitions, is_host ? "node" : "machine");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(
        definitions->writer, node, define_string(definitions, name), class,
        is_host ? MACHINE_NODE : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(definitions->writer, node,
                                                   is_host ? OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY
                                                           : OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
}

void definitions_open(struct definitions *definitions, OTF2_GlobalDefWriter *writer,
                      struct symbols *symbols)
{
    *definitions = (struct definitions){writer, TABLE_OF(struct reference, 2),
                                        .own_regions = TABLE_OF(struct reference, 2),
                                        TABLE_OF(struct site, 1), symbols};
    define_string(definitions, "");
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, define_string(definitions, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_OPENMP,
                                       define_string(definitions, "OpenMP"),
                                       OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_PTHREAD,
                                       define_string(definitions, "Pthread"),
                                       OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
    define_attributes(definitions);
    define_node(definitions, MACHINE_NODE, "machine");
}

void definitions_close(struct definitions *definitions)
{
    definitions_forget_names(definitions);
    table_free(&definitions->references);
}

void definitions_forget_names(struct definitions *definitions)
{
    table_free(&definitions->own_regions);
    table_free(&definitions->own_sites);
}

void define_rank(struct definitions *definitions, const struct rank *rank,
                 OTF2_LocationGroupRef group)
{
    definitions_forget_names(definitions);
    uint32_t host;
    if (is_new(definitions, DEFINED_HOST, hash_text(0, rank->process.host), &host))
        define_node(definitions, MACHINE_NODE + 1 + host, rank->process.host);
    OTF2_GlobalDefWriter_WriteLocationGroup(
        definitions->writer, group,
        define_string(definitions, path_format("MPI Rank %" PRIu32, rank->number).text),
        OTF2_LOCATION_GROUP_TYPE_PROCESS, MACHINE_NODE + 1 + host, OTF2_UNDEFINED_LOCATION_GROUP);
}

static OTF2_RegionRole role_of_class(uint64_t class)
{
    static const OTF2_RegionRole roles[] = {
        [CLASS_SEND... CLASS_PROBE] = OTF2_REGION_ROLE_POINT2POINT,
        [CLASS_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [CLASS_ALL_TO_ALL... CLASS_ALL_TO_ALL_V] = OTF2_REGION_ROLE_COLL_ALL2ALL,
        [CLASS_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL,
        [CLASS_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
        [CLASS_PREFIX... CLASS_CONSTRUCTOR] = OTF2_REGION_ROLE_COLL_OTHER,
        [CLASS_FILE] = OTF2_REGION_ROLE_FILE_IO,
        [CLASS_ONE_SIDED... CLASS_WINDOW_SYNC] = OTF2_REGION_ROLE_RMA,
    };
    return class < COUNT_OF(roles) && roles[class] ? roles[class] : OTF2_REGION_ROLE_FUNCTION;
}

static OTF2_RegionRole role_among_threads(const struct signature *signature)
{
    switch (signature->kind == EVENT_SYNC_FOLD ? 0 : signature->call) {
    case CALL_OMP_PARALLEL:
        return OTF2_REGION_ROLE_PARALLEL;
    case CALL_OMP_TASK:
        return OTF2_REGION_ROLE_TASK;
    case CALL_OMP_JOIN:
        return OTF2_REGION_ROLE_IMPLICIT_BARRIER;
    case CALL_OMP_BARRIER:
    case CALL_THREAD_BARRIER:
        return OTF2_REGION_ROLE_BARRIER;
    case CALL_OMP_CRITICAL:
        return OTF2_REGION_ROLE_CRITICAL;
    case CALL_OMP_ORDERED:
        return OTF2_REGION_ROLE_ORDERED;
    case CALL_OMP_TASKWAIT:
        return OTF2_REGION_ROLE_TASK_WAIT;
    case CALL_THREAD_CREATE:
        return OTF2_REGION_ROLE_THREAD_CREATE;
    case CALL_THREAD_JOIN:
        return OTF2_REGION_ROLE_THREAD_WAIT;
    case CALL_OMP_LOCK:
    case CALL_OMP_RELEASE:
    case CALL_THREAD_WAIT:
    case CALL_THREAD_WAKE:
        return OTF2_REGION_ROLE_WRAPPER;
    default:
        return signature->kind == EVENT_CALL ? OTF2_REGION_ROLE_FUNCTION
                                             : OTF2_REGION_ROLE_ARTIFICIAL;
    }
}

struct title {
    const char *name, *file;
    uint64_t line;
};

/* As with Score-P, each OpenMP construct is a region of its own. Zero for any other slice. */
static uint64_t site_of_construct(const struct export_slice *slice)
{
    const struct signature *signature = &slice->signature;
    return slice->kind == SLICE_CALL && paradigm_of(signature) == PARADIGM_OPENMP &&
                   (signature->kind == EVENT_CONSTRUCT ||
                    (signature->kind == EVENT_SYNC && signature->call != CALL_OMP_IDLE))
               ? signature->site
               : 0;
}

static struct title title_of(struct definitions *definitions, const struct rank *rank,
                             const struct export_slice *slice)
{
    struct symbol symbol;
    struct pool *pool = &definitions->symbols->pool;
    if (!site_of_construct(slice))
        return (struct title){slice->name, ""};
    symbols_find(definitions->symbols, rank, site_of_construct(slice), 0, &symbol);
    return (struct title){symbol.line ? pool_format(pool, "!$%s @%s:%" PRIu64, slice->name,
                                                    path_base(symbol.file), symbol.line)
                                      : pool_format(pool, "!$%s @%s", slice->name, symbol.function),
                          symbol.file, symbol.line};
}

static void write_region(struct definitions *definitions, OTF2_RegionRef region,
                         const struct rank *rank, const struct export_slice *slice,
                         struct title title)
{
    const bool is_ours = slice->kind > SLICE_PROGRAM && slice->kind <= SLICE_UNTRACED;
    OTF2_Paradigm paradigm = is_ours ? OTF2_PARADIGM_MEASUREMENT_SYSTEM : OTF2_PARADIGM_USER;
    OTF2_RegionRole role = is_ours || slice->kind == SLICE_PROGRAM || slice->kind >= SLICE_MARK
                               ? OTF2_REGION_ROLE_ARTIFICIAL
                               : OTF2_REGION_ROLE_CODE;
    if (slice->kind == SLICE_CALL) {
        static const OTF2_Paradigm paradigms[PARADIGMS] = {
            OTF2_PARADIGM_MPI, OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_PTHREAD, OTF2_PARADIGM_NONE};
        const enum paradigm own = paradigm_of(&slice->signature);
        paradigm = own < PARADIGMS ? paradigms[own] : OTF2_PARADIGM_UNKNOWN;
        role = own == PARADIGM_MPI ? role_of_class(rank_call(rank, slice->signature.call)->class)
                                   : role_among_threads(&slice->signature);
    }
    const OTF2_StringRef file = define_string(definitions, title.file);
    OTF2_StringRef name = define_string(definitions, title.name);
    OTF2_StringRef category = define_string(definitions, slice_category(slice));
    OTF2_GlobalDefWriter_WriteRegion(
        definitions->writer, region, name, name, category, role, paradigm,
        slice->kind == SLICE_PHASE ? OTF2_REGION_FLAG_PHASE : OTF2_REGION_FLAG_NONE, file,
        (uint32_t)title.line, 0);
}

OTF2_RegionRef define_region(struct definitions *definitions, const struct rank *rank,
                             const struct export_slice *slice)
{
    struct reference own = {hash_word(slice->kind, site_of_construct(slice)),
                            (uintptr_t)slice->name};
    const struct reference *known = table_find(&definitions->own_regions, &own);
    if (known)
        return known->number;
    const struct title title = title_of(definitions, rank, slice);
    if (is_new(definitions, DEFINED_REGION, hash_text(slice->kind, title.name), &own.number))
        write_region(definitions, own.number, rank, slice, title);
    table_put(&definitions->own_regions, &own);
    return own.number;
}

/* Each is a class of one member. */
OTF2_MetricRef define_metric(struct definitions *definitions, const char *name, bool is_memory)
{
    OTF2_MetricRef metric;
    if (!is_new(definitions, DEFINED_METRIC, hash_text(is_memory, name), &metric))
        return metric;
    const OTF2_MetricMemberRef member = definitions->counts[DEFINED_METRIC_MEMBER]++;
    const OTF2_StringRef named = define_string(definitions, name);
    const OTF2_StringRef unit = define_string(definitions, is_memory ? "B" : "");
    OTF2_GlobalDefWriter_WriteMetricMember(
        definitions->writer, member, named, define_string(definitions, ""),
        is_memory ? OTF2_METRIC_TYPE_OTHER : OTF2_METRIC_TYPE_USER,
        is_memory ? OTF2_METRIC_ABSOLUTE_NEXT : OTF2_METRIC_ABSOLUTE_POINT,
        is_memory ? OTF2_TYPE_UINT64 : OTF2_TYPE_DOUBLE,
        is_memory ? OTF2_BASE_BINARY : OTF2_BASE_DECIMAL, 0, unit);
    OTF2_GlobalDefWriter_WriteMetricClass(
        definitions->writer, metric, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
        is_memory ? OTF2_RECORDER_KIND_ABSTRACT : OTF2_RECORDER_KIND_CPU);
    return metric;
}

OTF2_IoFileRef define_file(struct definitions *definitions, OTF2_StringRef name)
{
    OTF2_IoFileRef file;
    if (is_new(definitions, DEFINED_FILE, name, &file))
        OTF2_GlobalDefWriter_WriteIoRegularFile(definitions->writer, file, name, MACHINE_NODE);
    return file;
}

struct site define_site(struct definitions *definitions, struct symbols *symbols,
                        const struct rank *rank, uint64_t location)
{
    const struct site *known = table_find(&definitions->own_sites, &location);
    if (known)
        return *known;
    struct symbol symbol;
    symbols_find(symbols, rank, location, 0, &symbol);
    struct site site = {location, .function = define_string(definitions, symbol.function)};
    OTF2_StringRef file =
        define_string(definitions, *symbol.file ? symbol.file : module_name(rank, location));
    if (is_new(definitions, DEFINED_SOURCE, hash_word(file, symbol.line), &site.source))
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions->writer, site.source, file,
                                                     (uint32_t)symbol.line);
    table_put(&definitions->own_sites, &site);
    return site;
}
