#include "merge/stored.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "merge/merge.h"
#include "merge/replays.h"
#include "output/fields/json.h"
#include "output/fields/summary_fields.h"
#include "query/selection.h"
#include "util/command_line.h"
#include "util/memory.h"

#define UNASKED_MERGE_NS (60 * NS_PER_S)

int check_mergeable(const struct run *run, struct error *error)
{
    if (!run_is_pruned(run))
        return 0;
    return error_set(error,
                     "%s is a pruned copy, whose summary cannot be made from what is left; "
                     "use the original run",
                     run->folder.text);
}

static struct run_summary *summary_from_json(const struct buffer *text, struct arena *arena)
{
    struct run_summary *summary = arena_allocate(arena, sizeof *summary);
    if (!summary || !json_read(summary_fields, summary, text, arena))
        return NULL;
    summary->run.command =
        arena_text(arena, command_line_cleaned(summary->run.command, &arena->texts));
    return text->failed || memory_ran_out() ? NULL : summary;
}

struct run_summary *summary_load(const struct run *run, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct run_summary *summary = file_read(run_file(run, RUN_SUMMARY_JSON).text, &text) == 0
                                      ? summary_from_json(&text, arena)
                                      : NULL;
    return summary;
}

/* Windows saves text with a byte order mark, and PowerShell in UTF-16. JSON can say any character
 * as an escape of that encoding. */
static void decode_saved_text(const struct buffer *saved, struct buffer *text)
{
    const uint8_t *bytes = saved->data;
    const bool is_little = saved->size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0;
    if (!is_little && (saved->size < 2 || memcmp(bytes, "\xfe\xff", 2) != 0)) {
        const size_t mark = saved->size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        if (saved->size > mark)
            buffer_put(text, bytes + mark, saved->size - mark);
        return;
    }
    for (size_t i = 2; i + 1 < saved->size; i += 2) {
        const unsigned unit = (unsigned)bytes[i + is_little] << 8 | bytes[i + !is_little];
        if (unit < 0x80)
            buffer_put(text, &(char){(char)unit}, 1);
        else
            buffer_format(text, "\\u%04x", unit);
    }
}

/* Gives up at once on what is no JSON object, which may be large or endless. */
static int read_saved_json(const char *path, struct buffer *text, struct error *error)
{
    SCOPED(buffer) saved = {0};
    SCOPED_FILE file = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t *start = file < 0 ? NULL : buffer_reserve(&saved, 1);
    const ssize_t count = start ? read(file, start, 1) : -1;
    if (count < 0)
        return error_set_errno(error, "cannot open %s", path);
    saved.size = (size_t)count;
    if (!count || !*start || !strchr("{ \t\r\n\xef\xfe\xff", *start))
        return error_set(error, "%s is %s; name a run's folder or its summary.json", path,
                         count ? "not an mpiprof run" : "empty");
    if (read_to_end(file, &saved) < 0)
        return error_set_errno(error, "cannot read %s", path);
    decode_saved_text(&saved, text);
    return 0;
}

struct run_summary *summary_load_copy(const char *path, struct arena *arena, struct error *error)
{
    SCOPED(buffer) text = {0};
    if (read_saved_json(path, &text, error) < 0)
        return NULL;
    struct run_summary *summary = summary_from_json(&text, arena);
    if (memory_ran_out())
        error_set(error, "out of memory");
    else if (!summary)
        error_set(error, "%s is not valid JSON, so it is cut short or no run's summary.json", path);
    else if (summary->schema > SUMMARY_SCHEMA)
        error_set(error, "%s has a later schema than this mpiprof reads; use a newer one", path);
    else if (summary->schema != SUMMARY_SCHEMA || summary->run.ranks < 1 ||
             summary->run.ranks > MAX_RANKS || !(summary->run.wall_s >= 0))
        error_set(error, "%s is not a run's summary.json", path);
    else if (summary->selection.known)
        error_set(error, "%s is the report on a part of a run; use the run's summary.json", path);
    else
        return summary;
    return NULL;
}

/* An incomplete run may still be growing. The critical path is what the analysis finds last. */
static bool is_finished(const struct run_summary *summary)
{
    return summary && summary->schema == SUMMARY_SCHEMA && summary->run.complete &&
           (summary->critical_path.known || !summary_has_events(summary));
}

struct job {
    const struct run *run;
    struct merged *merged;
};

static void merge_quietly(struct exchange *exchange, void *context)
{
    const struct job *job = context;
    SCOPED(merged) nothing = {0};
    merge_run(job->run, exchange, UNASKED_MERGE_NS, exchange->worker ? &nothing : job->merged);
}

static void merge_anew(const struct run *run, struct merged *merged)
{
    merged_free(merged);
    *merged = (struct merged){0};
    if (check_mergeable(run, &merged->error) == 0)
        exchange_run_threads(local_workers(run->ranks), merge_quietly, &(struct job){run, merged});
}

/* For a finished summary whose clocks or symbols are lost. A failure to store them costs only time.
 */
static void mend_beside_summary(const struct run *run, struct merged *merged)
{
    struct run untouched = *run;
    untouched.read_only = true;
    merge_anew(&untouched, merged);
    if (!merged->summary)
        return;
    if (!run->read_only) {
        symbols_save(&merged->symbols, run, &(struct error){0});
        timeline_save(&merged->timeline, run, &(struct error){0});
    }
    struct run_summary *stored = summary_load(run, &merged->arena);
    if (stored)
        merged->summary = stored;
}

/* Later readers get numbers of 15 digits and names in UTF-8, and so does this one. */
static void round_as_stored(struct merged *merged)
{
    SCOPED(buffer) text = {0};
    json_write(summary_fields, merged->summary, JSON_PACKED, &text);
    merged->summary = summary_from_json(&text, &merged->arena);
    if (!merged->summary)
        error_set(&merged->error, "the summary ran out of memory");
}

void merged_load(const struct run *run, struct merged *merged)
{
    *merged = (struct merged){0};
    timeline_init(&merged->timeline);
    symbols_init(&merged->symbols);
    merged->summary = summary_load(run, &merged->arena);
    if (is_finished(merged->summary) || (merged->summary && run_is_pruned(run))) {
        if (!timeline_load(&merged->timeline, run) || !symbols_load(&merged->symbols, run))
            mend_beside_summary(run, merged);
        return;
    }
    merge_anew(run, merged);
    merged_refine(run, merged, replay_if_quick);
    if (merged->summary)
        round_as_stored(merged);
}
