#include "merge/stored.h"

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
