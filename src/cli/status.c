#include <stdlib.h>

#include "cli/frame.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/report/text.h"

#define STATUS_LINES 60

static int print_frame(const char *folder)
{
    struct framer framer;
    SCOPED(buffer) text = {0};
    int status = EXIT_FAILURE;
    if (framer_open(&framer, folder) == 0) {
        framer_draw(&framer, STATUS_LINES, true, &text);
        fputs(buffer_text(&text), stdout);
        status = finish_output();
    }
    framer_close(&framer);
    return status;
}

static int status(char **operands)
{
    return wants_json() ? print_summary(operands[0], OPEN_READ_ONLY, report_json)
                        : print_frame(operands[0]);
}

const struct command status_command = {
    "status",
    "RUN " FORMAT_USAGE,
    "Says where a running job is, and whether it is deadlocked",
    status,
    "The text is one screen of `mpiprof top`. The JSON is that of `mpiprof report` for the run so "
    "far, which takes longer. Neither disturbs the job or writes to RUN.",
    {"mpiprof status app.mpiprof"},
    {"RUN"},
    {&format_option},
};
