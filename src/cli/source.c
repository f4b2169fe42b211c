#include "cli/output.h"
#include "cli/stored.h"
#include "output/answers/answers.h"

static struct option changed_option = {"show-changed", NULL,
                                       "Also shows the text of files that may have changed."};

static int source(char **operands)
{
    const bool json = wants_json();
    const char *folder = chosen_source_folder();
    struct stored stored;
    struct meaning meant = {0};
    if (!stored_open(&stored, operands[0], OPEN_SELECTED | OPEN_WITH_ANY_TRACE) ||
        (operands[1] && naming_find(&stored.merged, NAME_OF_FUNCTION | NAME_OF_CALLER, operands[1],
                                    &meant, &stored.error) < 0))
        return stored_close(&stored);
    const struct source_question question = {meant.name, meant.file, folder,
                                             changed_option.uses != 0};
    struct source_lines answer;
    if (source_lines_find(&stored.selection, stored_trace(&stored), &question, &answer,
                          &stored.error) == 0) {
        struct buffer text = {0};
        report_source(stored.merged.summary, &answer, json, &text);
        print_answer(&text, &stored.error);
    } else {
        naming_suggest(&stored.error, meant.closest);
    }
    return stored_close(&stored);
}

const struct command source_command = {
    "source",
    "RUN [FUNCTION] [--source-dir FOLDER] [--show-changed] " FILTER_USAGE " " FORMAT_USAGE,
    "Shows source lines, with their time and waiting",
    source,
    "Without FUNCTION it shows the lines that take most time. A line's Total includes what it "
    "calls. The text of a file that has changed since the build is left out.",
    {"mpiprof source app.mpiprof", "mpiprof source app.mpiprof forces --show-changed"},
    {"RUN", "FUNCTION"},
    {&source_folder_option, &changed_option, FILTER_OPTIONS, &format_option},
    .last_is_optional = true,
};
