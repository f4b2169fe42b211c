#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "query/diff.h"

static bool parse_percent(const char *text, double *share)
{
    char *end;
    *share = strtod(text, &end) / 100;
    return end != text && (!*end || strcmp(end + strspn(end, " "), "%") == 0) && isfinite(*share) &&
           *share >= 0;
}

/* A run that was killed early must not pass for a fast one. */
static json_t *summary_of(const char *folder, bool must_be_complete)
{
    struct run run;
    struct merged merged;
    json_t *summary = NULL;
    if (open_merged(folder, &run, &merged) == 0) {
        if (must_be_complete && !json_is_true(json_at(merged.summary, "run.complete")))
            complain("%s is incomplete, so its run time cannot be held to a threshold.", folder);
        else
            summary = json_incref(merged.summary);
    }
    merged_free(&merged);
    return summary;
}

static int diff(int count, char **arguments)
{
    struct option options[] = {
        {"threshold", "PERCENT", "Exits with status 3 if the run time grew by more."},
        FORMAT_OPTION,
    };
    struct syntax syntax = {options, 2, (const char *[]){"RUN", "the second RUN", NULL}, false};
    parse_arguments(&diff_command, &syntax, count, arguments);
    bool json = wants_json(&diff_command, &options[1]);
    double threshold = NO_THRESHOLD;
    if (options[0].value && !parse_percent(options[0].value, &threshold))
        return usage_error(&diff_command, "--threshold: '%s' is not a percentage such as 5%%",
                           options[0].value);

    json_t *before = summary_of(arguments[0], options[0].uses);
    json_t *after = before ? summary_of(arguments[1], options[0].uses) : NULL;
    json_t *answer = after ? diff_summaries(before, after, threshold) : NULL;
    int status = EXIT_FAILURE;
    if (answer) {
        print_answer(answer, json, diff_to_text);
        status = finish_output();
    } else if (after) {
        complain("out of memory.");
    }
    if (status == EXIT_SUCCESS && json_is_true(json_at(answer, "regression")))
        status = EXIT_REGRESSION;
    json_decref(answer);
    json_decref(before);
    json_decref(after);
    return status;
}

const struct command diff_command = {
    "diff",
    "RUN RUN [--threshold PERCENT] " FORMAT_USAGE,
    "Says what changed between two runs",
    diff,
    "The first RUN is the baseline. The two may have different numbers of ranks.",
    {"mpiprof diff before.mpiprof after.mpiprof",
     "mpiprof diff before.mpiprof after.mpiprof --threshold 5%"},
};
