#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"

static bool parse_percent(const char *text, double *share)
{
    char *end;
    *share = strtod(text, &end) / 100;
    return end != text && (!*end || strcmp(end + strspn(end, " "), "%") == 0) && isfinite(*share) &&
           *share >= 0;
}

/* A run that was killed early must not pass for a fast one. */
static bool open_side(const char *folder, bool must_be_complete, unsigned needs,
                      struct merged *merged)
{
    struct run run;
    if (open_merged(folder, needs, &run, merged) < 0)
        return false;
    if (!must_be_complete || merged->summary->run.complete)
        return true;
    complain("%s is incomplete, so its run time cannot be held to a threshold.", folder);
    return false;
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
    double threshold = NO_NUMBER;
    if (options[0].value && !parse_percent(options[0].value, &threshold))
        return usage_error(&diff_command, "--threshold: '%s' is not a percentage such as 5%%",
                           options[0].value);

    const unsigned needs = json ? OPEN_WITH_SERIALISATION : 0;
    struct merged before = {0};
    struct merged after = {0};
    int status = EXIT_FAILURE;
    if (open_side(arguments[0], options[0].uses, needs, &before) &&
        open_side(arguments[1], options[0].uses, needs, &after)) {
        const struct diff answer =
            diff_summaries(before.summary, after.summary, threshold, &after.arena);
        struct buffer text = {0};
        report_diff(&answer, json, &text);
        status = print_answer(&text);
        if (status == EXIT_SUCCESS && answer.regression == TRUTH_YES)
            status = EXIT_REGRESSION;
    }
    merged_free(&before);
    merged_free(&after);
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
