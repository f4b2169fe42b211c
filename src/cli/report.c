#include "cli/stored.h"
#include "output/report/text.h"

static int report(char **operands)
{
    return print_summary(operands[0], 0, wants_json() ? report_json : report_full);
}

const struct command report_command = {
    "report",
    "RUN " FORMAT_USAGE,
    "Prints the full summary of a run",
    report,
    "RUN is the run's folder. A run that has no summary yet is merged first.",
    {"mpiprof report app.mpiprof", "mpiprof report app.mpiprof --format json > summary.json"},
    {"RUN"},
    {&format_option},
};
