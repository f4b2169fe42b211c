#include <stdlib.h>

#include "cli/command.h"
#include "cli/stored.h"
#include "query/efficiency.h"
#include "report/text.h"

static void print_help(FILE *out)
{
    fprintf(out, "RUN is the run's folder. A run that has no summary yet is merged first.\n\n"
                 "Example: mpiprof report app-1234.mpiprof --format json\n");
}

static int report(int count, char **arguments)
{
    struct option format = {"format", "text"};
    struct syntax syntax = {&format, 1, (const char *[]){"RUN", NULL}, false};
    parse_arguments(&report_command, &syntax, count, arguments);
    bool json = wants_json(&report_command, &format);

    struct run run;
    struct merged merged;
    int status = EXIT_FAILURE;
    if (open_merged(arguments[0], &run, &merged) == 0) {
        merged_refine(&run, &merged, split_efficiency_if_quick);
        print_answer(merged.summary, json, report_full);
        status = finish_output();
    }
    merged_free(&merged);
    return status;
}

const struct command report_command = {
    "report", "RUN [--format text|json]", "Prints the full summary of a run", print_help, report,
};
