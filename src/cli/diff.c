#include <stdlib.h>

#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"
#include "util/quantity.h"

static struct option threshold_option = {"threshold", "PERCENT",
                                         "Exits with status 3 if the run time grew by more."};

static double threshold_share(void)
{
    double share = NO_NUMBER;
    if (threshold_option.value && !parse_percentage(threshold_option.value, &share))
        refuse_value(&threshold_option, "a percentage such as 5%");
    return share;
}

/* A run that was killed early must not pass for a fast one. */
static bool open_side(struct stored *side, const char *folder, bool json)
{
    if (stored_open(side, folder, OPEN_OR_SUMMARY | (json ? OPEN_WITH_SERIALISATION : 0)) &&
        threshold_option.uses && !side->merged.summary->run.complete)
        error_set(&side->error, "%s is incomplete, so its run time cannot be held to a threshold",
                  folder);
    return !error_is_set(&side->error);
}

static int diff(char **operands)
{
    const bool json = wants_json();
    const double threshold = threshold_share();
    struct stored before;
    struct stored after;
    struct diff answer = {0};
    if (!open_side(&before, operands[0], json))
        return stored_close(&before);
    if (open_side(&after, operands[1], json)) {
        answer = diff_summaries(before.merged.summary, after.merged.summary, threshold,
                                &after.merged.arena);
        struct buffer text = {0};
        report_diff(&answer, json, &text);
        print_answer(&text, &after.error);
    }
    stored_free(&before);
    const int status = stored_close(&after);
    return status == EXIT_SUCCESS && answer.regression == TRUTH_YES ? EXIT_REGRESSION : status;
}

const struct command diff_command = {
    "diff",
    "RUN RUN [--threshold PERCENT] " FORMAT_USAGE,
    "Says what changed between two runs",
    diff,
    "The first RUN is the baseline. The two may have different numbers of ranks.",
    {"mpiprof diff before.mpiprof after.mpiprof",
     "mpiprof diff before.mpiprof after.mpiprof --threshold 5%"},
    {"RUN", "the second RUN"},
    {&threshold_option, &format_option},
};
