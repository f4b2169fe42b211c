#include <stdlib.h>

#include "cli/frame.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/report/text.h"

#define STATUS_LINES 60

static int print_json(const char *folder)
{
    struct stored stored;
    if (stored_open(&stored, folder, OPEN_READ_ONLY | OPEN_WITH_SERIALISATION)) {
        struct buffer text = {0};
        report_json(stored.merged.summary, &text);
        print_answer(&text, &stored.error);
    }
    return stored_close(&stored);
}

static int status(char **operands)
{
    if (wants_json())
        return print_json(operands[0]);
    SCOPED(framer) framer = {0};
    SCOPED(buffer) text = {0};
    if (framer_open(&framer, operands[0]) < 0)
        return EXIT_FAILURE;
    framer_draw(&framer, STATUS_LINES, true, &text);
    fputs(buffer_text(&text), stdout);
    return finish_output();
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
