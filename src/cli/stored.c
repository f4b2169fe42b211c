#include "cli/stored.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/engine/exchange_threads.h"
#include "cli/output.h"
#include "output/report/merged_trace.h"
#include "output/report/summary_files.h"
#include "query/efficiency.h"
#include "query/prune.h"
#include "util/common.h"

#define UNASKED_MERGE_NS (60 * NS_PER_S)

/* An incomplete run may still be growing. The critical path is what the analysis finds last. */
static bool is_final(const json_t *summary)
{
    return json_number_at(summary, "schema") == SUMMARY_SCHEMA &&
           json_is_true(json_at(summary, "run.complete")) &&
           (json_at(summary, "critical_path") || !summary_has_events(summary));
}

static bool load(const struct run *run, struct merged *merged)
{
    timeline_init(&merged->timeline);
    symbols_init(&merged->symbols);
    merged->summary = summary_load(run);
    return (is_final(merged->summary) || (merged->summary && run_is_pruned(run))) &&
           timeline_load(&merged->timeline, run) && symbols_load(&merged->symbols, run);
}

int check_mergeable(const struct run *run, struct error *error)
{
    if (!run_is_pruned(run))
        return 0;
    return error_set(error,
                     "%s is a pruned copy, whose summary cannot be made from what is left; "
                     "use the original run",
                     run->folder.text);
}

struct job {
    const struct run *run;
    struct merged *merged;
};

static void merge_quietly(struct exchange *exchange, void *context)
{
    const struct job *job = context;
    struct merged nothing;
    merge_run(job->run, exchange, UNASKED_MERGE_NS, exchange->worker ? &nothing : job->merged);
}

enum purpose {
    TO_QUERY,
    TO_REPORT,
    TO_PEEK
};

static int open_run(const char *folder, enum purpose purpose, struct run *run,
                    struct merged *merged)
{
    *merged = (struct merged){0};
    const bool is_stale = run_open(run, folder, &merged->error) == 0 && !load(run, merged);
    if (is_stale) {
        run->read_only = purpose == TO_PEEK;
        merged_free(merged);
        *merged = (struct merged){0};
        if (check_mergeable(run, &merged->error) == 0)
            exchange_run_threads(local_workers(run->ranks), merge_quietly,
                                 &(struct job){run, merged});
    }
    run->numbering = &merged->symbols.numbering;
    if (is_stale || purpose == TO_REPORT)
        merged_refine(run, merged, split_efficiency_if_quick);
    if (merged->summary)
        return 0;
    complain("%s.", merged->error.text);
    return -1;
}

int open_merged(const char *folder, struct run *run, struct merged *merged)
{
    return open_run(folder, TO_QUERY, run, merged);
}

int open_to_pass_on(const char *folder, bool with_arguments, struct run *run, struct merged *merged)
{
    if (open_merged(folder, run, merged) < 0)
        return -1;
    json_t *facts = json_at(merged->summary, "run");
    if (!with_arguments && json_object_set(facts, "command", json_at(facts, "program")) < 0)
        json_object_del(facts, "command");
    return 0;
}

int open_refined(const char *folder, struct run *run, struct merged *merged)
{
    return open_run(folder, TO_REPORT, run, merged);
}

int peek_merged(const char *folder, struct run *run, struct merged *merged)
{
    return open_run(folder, TO_PEEK, run, merged);
}

int query_trace(const char *folder,
                int (*answer)(struct analysed *trace, const json_t *summary, void *request),
                void *request)
{
    struct run run;
    struct merged merged;
    int status = EXIT_FAILURE;
    if (open_merged(folder, &run, &merged) == 0) {
        struct analysed trace;
        struct error error = {0};
        if (merged_open_trace(&trace, &run, &merged, &error) == 0 &&
            answer(&trace, merged.summary, request) == 0)
            status = finish_output();
        else
            status = fail(&error);
        analysed_close(&trace);
    }
    merged_free(&merged);
    return status;
}
