#include <stdlib.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/report/text.h"

static int report(int count, char **arguments)
{
    struct option format = FORMAT_OPTION;
    struct syntax syntax = {&format, 1, (const char *[]){"RUN", NULL}, false};
    parse_arguments(&report_command, &syntax, count, arguments);
    bool json = wants_json(&report_command, &format);

    struct run run;
    struct merged merged;
    int status = EXIT_FAILURE;
    if (open_merged(arguments[0], OPEN_WITH_SERIALISATION, &run, &merged) == 0) {
        struct buffer text = {0};
        (json ? report_json : report_full)(merged.summary, &text);
        status = print_answer(&text);
    }
    merged_free(&merged);
    return status;
}

const struct command report_command = {
    "report",
    "RUN " FORMAT_USAGE,
    "Prints the full summary of a run",
    report,
    "RUN is the run's folder. A run that has no summary yet is merged first.",
    {"mpiprof report app.mpiprof", "mpiprof report app.mpiprof --format json > summary.json"},
};
