#include <stdlib.h>

#include "cli/output.h"
#include "cli/thresholds.h"
#include "output/answers/answers.h"

enum form {
    FORM_TEXT,
    FORM_JSON,
    FORM_MARKDOWN
};

static struct option versus_option = {
    "vs", NULL, "Stands between the runs before and those after, where a side has several.",
    .only_once = true};
static struct option strict_option = {
    "strict", NULL, "Exits with status 1 if the noise leaves a threshold undecided."};
static struct option same_option = {
    "same-program", NULL, "Takes the two sides for one program, whatever they look like."};
static struct option shared_option = {
    "allow-shared-cores", NULL,
    "Drops runs that were short of cores from a side that has three others. If some stay, it "
    "judges counts and memory, but no times."};
static struct option form_option = {"format", "FORM",
                                    "The form of the answer: text, json or markdown.", "text"};

static const char *form_name(size_t index)
{
    return WORDS("text", "json", "markdown")[index];
}

/* How many of the operands are runs before the change. */
static size_t count_before(size_t count)
{
    if (!versus_option.uses && count > 2)
        usage_error("with more than two runs, put --vs between those before and those after");
    if (versus_option.uses &&
        (!versus_option.operands_before || versus_option.operands_before == count))
        usage_error("--vs needs a run on each side");
    return versus_option.uses ? versus_option.operands_before : 1;
}

/* Returns the verdict. The reason for a refusal is also an error, for those who read only that. */
static enum verdict compare(const side_runs sides[SIDES], enum form form, struct arena *arena,
                            struct error *error)
{
    struct comparison comparison = {.is_same_program = same_option.uses != 0,
                                    .allows_shared_cores = shared_option.uses != 0,
                                    .is_strict = strict_option.uses != 0};
    for (int side = 0; side < SIDES; side++)
        LIST_EACH (run, sides[side])
            LIST_ADD(arena, comparison.sides[side], {(*run)->path, (*run)->stored.merged.summary});
    if (!comparison.sides[BEFORE].count || !comparison.sides[AFTER].count)
        error_set(error, "out of memory");
    if (thresholds_resolve(&comparison, sides, arena, error) < 0)
        return VERDICT_NONE;
    const struct diff answer = diff_runs(&comparison, arena);
    struct buffer text = {0};
    if (form == FORM_JSON)
        report_diff_json(&answer, &text);
    else
        report_diff_text(&answer, form == FORM_MARKDOWN, &text);
    print_answer(&text, error);
    if (answer.verdict == VERDICT_REFUSED)
        explain_refusal(&answer, error);
    if (answer.verdict == VERDICT_UNDECIDED && strict_option.uses)
        error_set(error, "the noise leaves the gate undecided; give it more runs");
    return answer.verdict;
}

static int diff(char **operands)
{
    const enum form form = (enum form)choose("--format", form_option.value, form_name);
    const unsigned needs = form == FORM_JSON ? OPEN_WITH_SERIALISATION : 0;
    size_t count = 0;
    while (operands[count])
        count++;
    const size_t before = count_before(count);
    if (strict_option.uses && !threshold_option.uses)
        usage_error("--strict needs a --threshold");
    SCOPED(arena) arena = {0};
    struct error error = {0};
    side_runs sides[SIDES] = {0};
    enum verdict verdict = VERDICT_NONE;
    if (side_open(&sides[BEFORE], operands, before, needs, &arena, &error) == 0 &&
        side_open(&sides[AFTER], operands + before, count - before, needs, &arena, &error) == 0)
        verdict = compare(sides, form, &arena, &error);
    side_free(&sides[BEFORE]);
    side_free(&sides[AFTER]);
    int status = finish_output();
    if (status == EXIT_SUCCESS && error_is_set(&error))
        status = fail(&error);
    return status == EXIT_SUCCESS && verdict == VERDICT_REGRESSION ? EXIT_REGRESSION : status;
}

const struct command diff_command = {
    "diff",
    "RUN... [--vs] RUN... [--threshold LIMIT]... [--strict] [--same-program] "
    "[--allow-shared-cores] [--format text|json|markdown]",
    "Says what changed between runs, and finds regressions",
    diff,
    "The first side is the baseline. A RUN may also be a copy of a summary.json, or a folder of "
    "runs "
    "or such copies. With several runs a side, a change is told from noise. The sides may have "
    "different numbers of ranks. Different programs, and runs that are incomplete or were short of "
    "cores, pass no threshold: the status is then 1.",
    {"mpiprof diff before.mpiprof after.mpiprof",
     "mpiprof diff old.mpiprof new.mpiprof --threshold 5% --threshold bytes=0",
     "mpiprof diff a1.mpiprof a2.mpiprof --vs b1.mpiprof b2.mpiprof"},
    {"RUN", "the second RUN"},
    {&versus_option, &threshold_option, &strict_option, &same_option, &shared_option, &form_option},
    .last_repeats = true,
    .print_lists = thresholds_print_figures,
};
