#include "output/page/page.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/run_facts.h"
#include "output/common/draft.h"
#include "output/common/figures.h"
#include "output/fields/json.h"
#include "output/fields/summary_fields.h"
#include "output/page/answers.h"
#include "output/page/detail.h"
#include "output/page/of_report.h"
#include "output/page/sums.h"
#include "util/common.h"
#include "util/memory.h"
#include "util/ownership.h"
#include "util/text.h"

#define OUTLINE_SHARE 0.5 /* Of the room for data, at most. */
#define PAGE_BYTES_PER_STACK 250
#define PAGE_BYTES_PER_CELL 47 /* Of the matrix. 50 MB allow for 1,024 ranks. */
#define PAGE_BYTES_PER_PAIR 12500
#define MIN_BYTES_PER_SLICE 2
#define FILLED_SHARE 0.975 /* Of the room for detail, once it is known what a slice takes. */
#define COMPRESSION_LEVEL 5

struct page {
    const struct page_request *request;
    struct page_result *result;
    struct source source;
    struct pack_store store;
    struct sums sums;
    struct outline outline;
    struct coverage coverage;
    struct detail detail;
    uint64_t rowless;
    int64_t event_ns; /* Of the event that was asked for. */
    struct blob_list front, answers;
};

static json_t *describe_words(void)
{
    static const char *const tracks[TRACK_KINDS] = {
        [TRACK_PHASES] = "phases",       [TRACK_REGIONS] = "regions",
        [TRACK_PAIRS] = "pairs",         [TRACK_CALLS] = "calls",
        [TRACK_NESTED] = "nested",       [TRACK_WAITS] = "waits",
        [TRACK_IDLE] = "idle",           [TRACK_PATH] = "path",
        [TRACK_FUNCTIONS] = "functions", [TRACK_MARKS] = "marks",
        [TRACK_VALUES] = "values",       [TRACK_MEMORY] = "memory",
        [TRACK_PAUSES] = "pauses",       [TRACK_CONSTRUCTS] = "constructs",
        [TRACK_SLEEPS] = "sleeps",
    };
    const char *waits[WAIT_KINDS];
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        waits[kind] = wait_kind_name(kind);
    return json_pack("{so so so}", "tracks", json_from_texts(tracks, TRACK_KINDS), "waits",
                     json_from_texts(waits, WAIT_KINDS), "columns",
                     json_from_texts(detail_columns, DETAIL_COLUMNS));
}

static json_t *describe_time_slices(const struct source *source)
{
    json_t *list = json_array();
    ARRAY_EACH (const struct window, slice, &source->time_slices)
        json_array_append_new(
            list, json_pack("[II]", (json_int_t)slice->from_ns, (json_int_t)slice->to_ns));
    return list;
}

static json_t *describe(const struct page *page)
{
    const struct source *source = &page->source;
    const struct reading *reading = &source->reading;
    const struct backtrace_request *event = page->request->event;
    const struct levels *levels = &page->outline.levels;
    SCOPED(buffer) folder = {0};
    SCOPED(buffer) ranks = {0};
    text_as_shell_word(reading->run->folder.text, &folder);
    ranges_format(reading->ranks, 0, &ranks);
    json_t *widths = json_array();
    for (size_t level = 0; level < levels->count; level++)
        json_array_append_new(widths, json_integer(levels->bin_ns[level]));
    /* clang-format off */
    json_t *described = json_pack(
        "{so so so sI sI s{sI so} so so so sO sO sO sO sI sI sI si si sb sb}",
        "folder", json_from_text(buffer_text(&folder)), "ranks", json_string(buffer_text(&ranks)),
        "event", event ? json_sprintf(EVENT_ID_FORMAT, EVENT_ID_PARTS(event->rank, event->event))
                       : json_string(""),
        "from_ns", (json_int_t)source->from_ns, "to_ns", (json_int_t)source->to_ns,
        "levels", "tile_bins", (json_int_t)levels->tile_bins, "bin_ns", widths,
        "detailed", coverage_to_json(&page->coverage), "time_slices", describe_time_slices(source),
        "words", describe_words(),
        "labels", source->names.labels, "sites", source->names.sites, "texts", source->names.texts,
        "steps", page->detail.steps, "matrix_group", (json_int_t)page->sums.group,
        "most_pairs", (json_int_t)page->sums.most_pairs,
        "rowless", (json_int_t)page->rowless, "most_rows", MAX_ROWS, "most_notes", MAX_NOTES,
        "stacks_cut", source->stacks.cut,
        "has_waits", reading->trace.nodes && !reading->trace.source.pruning);
    /* clang-format on */
    json_t *of_report = describe_report(reading->merged->summary);
    json_object_update(described, of_report);
    json_decref(of_report);
    return described;
}

/* One object: the summary, and then the members that describe() gives. */
static void put_manifest(const struct page *page, struct buffer *text)
{
    json_t *rest = describe(page);
    buffer_format(text, "{\"summary\":");
    json_write(summary_fields, page->source.reading.merged->summary, JSON_PACKED, text);
    char *members = json_dumps(rest, JSON_EMBED | JSON_COMPACT | JSON_REAL_PRECISION(15));
    if (!members)
        memory_note_failure();
    buffer_format(text, ",%s}%c", or_empty(members), '\0');
    free(members);
    json_decref(rest);
}

/* The page's first blobs: the manifest, and the tables that are not cut up by time. */
static void make_front(struct page *page)
{
    struct blob_list *front = &page->front;
    SCOPED(columns) tracks = {0};
    SCOPED(columns) stacks = {0};
    TABLE_EACH (const struct track, track, &page->outline.tracks)
        COLUMNS_ADD(&tracks, (int64_t)track->key.rank, (int64_t)track->key.thread,
                    (int64_t)track->key.kind, (int64_t)track->key.row, (int64_t)track->slices,
                    track->whole, track->label);
    TABLE_EACH (const struct stack_node, node, &page->source.stacks.nodes)
        COLUMNS_ADD(&stacks, node->parent,
                    node->name
                        ? names_function(&page->source.names, node->name, node->file, node->line)
                        : 0,
                    (int64_t)node->ns);
    blob_list_clear(front);
    put_manifest(page, blob_list_add(front, NULL, 0));
    const struct columns *const tables[] = {
        &page->outline.threads, &tracks,           &stacks,
        &page->sums.matrix,     &page->sums.sizes, &page->sums.pairs};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        columns_pack(tables[i], blob_list_add(front, NULL, 0));
    blob_list_close(front);
}

static uint64_t bytes_without_detail(const struct page *page)
{
    return strlen(page_head) + strlen(page_tail) + page->front.page_bytes +
           page->answers.page_bytes + outline_page_bytes(&page->outline);
}

static bool try_detail(struct page *page, uint64_t max_slices, uint64_t room)
{
    detail_free(&page->detail);
    coverage_choose(&page->coverage, &page->outline, page->source.reading.merged->summary,
                    page->request->event ? &page->event_ns : NULL, max_slices);
    if (!detail_make(&page->detail, &page->source, &page->coverage, &page->store, room))
        return false;
    make_front(page);
    page->result->bytes = bytes_without_detail(page) + page->detail.blob_list.page_bytes;
    return page->result->bytes <= page->request->max_bytes;
}

/* What a slice takes is known only once it is compressed, so the first try is a hopeful one. */
static void fit_detail(struct page *page)
{
    const uint64_t max_bytes = page->request->max_bytes;
    if (!try_detail(page, 0, UINT64_MAX)) {
        error_set(&page->source.reading.worker.error,
                  "even without single events the page would take %s; choose fewer ranks with "
                  "--ranks, or raise --max-size",
                  figure_bytes((double)page->result->bytes).text);
        return;
    }
    const uint64_t room = max_bytes - bytes_without_detail(page);
    for (uint64_t slices = room / MIN_BYTES_PER_SLICE;
         !try_detail(page, slices, room) && worker_may_go_on(&page->source.reading.worker);) {
        const double each =
            (double)page->detail.blob_list.page_bytes / (double)(page->detail.slices + 1);
        slices =
            (uint64_t)(FILLED_SHARE * fmin((double)room / each, (double)page->coverage.slices));
    }
}

static void find_event(struct page *page)
{
    const struct backtrace_request *event = page->request->event;
    struct source *source = &page->source;
    struct reading *reading = &source->reading;
    if (!summary_has_events(reading->merged->summary)) {
        error_set(&reading->worker.error,
                  "%s was recorded with MPIPROF_MODE=profile, so it has no events",
                  reading->run->folder.text);
        return;
    }
    const uint64_t position = backtrace_find_event(&reading->trace, event);
    if (position == NOWHERE)
        return;
    const struct node node = analysed_node(&reading->trace, position);
    page->event_ns = node.exit_ns;
    if (!ranges_have(reading->ranks, (uint32_t)event->rank) ||
        node.exit_ns < reading->window.from_ns || node.enter_ns > reading->window.to_ns)
        error_set(&reading->worker.error,
                  "the event " EVENT_ID_FORMAT " lies outside what --ranks, --from and --to choose",
                  EVENT_ID_PARTS(event->rank, event->event));
}

static void make_data(struct page *page, const struct selection *selection)
{
    struct source *source = &page->source;
    const uint64_t max_bytes = page->request->max_bytes;
    const bool has_events = summary_has_events(selection->merged->summary);
    progress_start(&source->reading.progress, "building the call tree", 0);
    answers_add(&page->answers, selection, has_events ? &source->reading.trace : NULL,
                &(struct answers_request){max_bytes, page->request->has_source,
                                          page->request->source_folder});
    blob_list_close(&page->answers);
    sums_make(&page->sums, source, 1 + (uint64_t)sqrt((double)max_bytes / PAGE_BYTES_PER_CELL),
              max_bytes / PAGE_BYTES_PER_PAIR);
    source_lay_spans(source);
    outline_make(
        &page->outline, source, &page->store,
        (uint64_t)(OUTLINE_SHARE * (double)(max_bytes - strlen(page_head) - strlen(page_tail))));
    page->rowless = source->rowless;
    fit_detail(page);
    const size_t slots = outline_slot_at(&page->outline, source->to_ns - 1) + 1;
    page->result->detailed_share = (double)page->coverage.kept_before[slots] / (double)slots;
}

static bool is_page(struct cursor start)
{
    const char *text = (const char *)start.next;
    return strncmp(text, "<!DOCTYPE html>", strlen("<!DOCTYPE html>")) == 0 &&
           strstr(text, "<title>mpiprof</title>");
}

static int check_path(const struct page_request *request, struct error *error)
{
    if (request->path_is_default && !file_is_replaceable(request->path, is_page))
        return error_set(error, "%s exists, and is not a page of yours; name a file with -o",
                         request->path);
    return draft_check(request->path, error);
}

static void write_html(struct page *page, struct error *error)
{
    struct draft draft;
    int64_t deadline_ns; /* Writing takes a moment, so a signal can wait for its end. */
    if (check_path(page->request, error) < 0 ||
        draft_open(&draft, page->request->path, false, &deadline_ns, error) < 0)
        return;
    FILE *out = draft.file;
    fputs(page_head, out);
    blob_list_write(&page->front, out);
    blob_list_write(&page->detail.blob_list, out);
    for (size_t level = 0; level < page->outline.levels.count; level++)
        blob_list_write(&page->outline.levels.blob_lists[level], out);
    blob_list_write(&page->answers, out);
    fputs(page_tail, out);
    if (ferror(out))
        error_set_errno(error, "cannot write %s", draft.name);
    draft_close(&draft, error);
}

int page_write(const struct selection *selection, const struct page_request *request,
               struct page_result *result, struct error *error)
{
    struct page page = {request, result};
    struct worker *worker = &page.source.reading.worker;
    if (check_path(request, error) < 0)
        return -1;
    source_open(&page.source, selection, request->max_bytes / PAGE_BYTES_PER_STACK);
    page.store.file = scratch_for(selection->run, &worker->error);
    page.front = blob_list_on(&page.store, COMPRESSION_LEVEL);
    page.answers = blob_list_on(&page.store, COMPRESSION_LEVEL);
    if (request->event && worker_may_go_on(worker))
        find_event(&page);
    if (worker_may_go_on(worker))
        make_data(&page, selection);
    progress_end(&page.source.reading.progress);
    if (worker_may_go_on(worker))
        write_html(&page, &worker->error);
    blob_list_clear(&page.front);
    blob_list_clear(&page.answers);
    detail_free(&page.detail);
    outline_free(&page.outline);
    sums_free(&page.sums);
    scratch_close(&page.store.file);
    return source_close(&page.source, error);
}
