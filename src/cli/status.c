#include <stdlib.h>

#include "cli/command.h"
#include "cli/frame.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "output/report/text.h"

#define STATUS_LINES 60

static int print_frame(const char *folder)
{
    struct framer framer;
    struct buffer text = {0};
    int status = EXIT_FAILURE;
    if (framer_open(&framer, folder) == 0) {
        framer_draw(&framer, STATUS_LINES, true, &text);
        fputs(buffer_text(&text), stdout);
        status = finish_output();
    }
    buffer_free(&text);
    framer_close(&framer);
    return status;
}

static int print_summary(const char *folder)
{
    struct run run;
    struct merged merged;
    int status = EXIT_FAILURE;
    if (open_merged(folder, OPEN_WITH_SERIALISATION | OPEN_READ_ONLY, &run, &merged) == 0) {
        struct buffer text = {0};
        report_json(merged.summary, &text);
        status = print_answer(&text);
    }
    merged_free(&merged);
    return status;
}

static int status(int count, char **arguments)
{
    struct option format = FORMAT_OPTION;
    struct syntax syntax = {&format, 1, (const char *[]){"RUN", NULL}, false};
    parse_arguments(&status_command, &syntax, count, arguments);
    return wants_json(&status_command, &format) ? print_summary(arguments[0])
                                                : print_frame(arguments[0]);
}

const struct command status_command = {
    "status",
    "RUN " FORMAT_USAGE,
    "Says where a running job is, and whether it is deadlocked",
    status,
    "The text is one screen of `mpiprof top`. The JSON is that of `mpiprof report` for the run so "
    "far, which takes longer. Neither disturbs the job or writes to RUN.",
    {"mpiprof status app.mpiprof"},
};
