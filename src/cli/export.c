#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/stored.h"
#include "output/common/figures.h"
#include "output/export/export.h"

enum {
    FORMAT,
    OUTPUT,
    WITH_ARGUMENTS,
    SELECTION
};

static void print_formats(void)
{
    help_paragraph("Formats:");
    const struct format *format;
    for (size_t i = 0; (format = export_format(i)); i++) {
        const char *remark = format->unavailable ? " (not in this build)" : "";
        help_item(format->name, path_format("%s%s.", format->purpose, remark).text);
    }
}

static const char *format_name(size_t index)
{
    return export_format(index) ? export_format(index)->name : NULL;
}

static bool is_standard_output(const char *path)
{
    struct stat named;
    struct stat standard;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
            named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

/* Exits after wrong usage. */
static const char *check_output(const struct format *format, const char *path)
{
    if (!path || !*path)
        exit(usage_error(&export_command, "-o PATH is missing"));
    if (!is_standard_output(path))
        return path;
    if (format->is_folder)
        exit(usage_error(&export_command, "-o: %s is a folder of files, so it needs a name",
                         format->name));
    if (format->is_timeline && isatty(STDOUT_FILENO))
        exit(usage_error(&export_command, "-o: %s is not text, and the output is a terminal",
                         format->name));
    return "-";
}

static void print_count(uint64_t count, const char *thing, const char *after)
{
    printf("%s %s%s%s", figure_count((double)count).text, thing, count == 1 ? "" : "s", after);
}

static void tell(const struct export *export, const struct format *format, const char *path)
{
    const char *folder = export->run->folder.text;
    uint64_t missing = ranges_count(export->ranks) - export->written_ranks;
    if (run_is_pruned(export->run))
        complain("%s is a pruned copy, so the export has less than its report.", folder);
    else if (missing)
        complain("%s of the ranks left no stream that can be read.",
                 figure_count((double)missing).text);
    else if (!export->merged->summary->run.complete)
        complain("%s is incomplete. The export has what was recorded.", folder);
    else if (export->is_cut && (format->is_timeline || !window_is_whole(export->window)))
        complain("%s has no events for some of its time, which is shown as [not traced].", folder);
    if (strcmp(path, "-") == 0)
        return;
    printf("%s: ", path);
    if (format->is_timeline) {
        print_count(export->written_calls, "call", " and ");
        print_count(export->written_messages, "message", " of ");
    } else {
        printf("the stacks of ");
    }
    print_count(export->written_ranks, "rank", ".\n");
}

static int write_export(const char *folder, const struct format *format, const char *path,
                        struct selection *selection, bool with_arguments)
{
    if (format->unavailable) {
        complain("%s.", format->unavailable);
        return EXIT_FAILURE;
    }
    struct run run;
    struct merged merged;
    struct error error = {0};
    int status = EXIT_FAILURE;
    if (open_merged(folder, with_arguments ? 0 : OPEN_WITHOUT_ARGUMENTS, &run, &merged) == 0) {
        struct export export = {&run, &merged, &selection->ranks, selection->window};
        if (selection_fit(selection, &run, merged.summary, &error) == 0 &&
            export_run(&export, format, path, &error) == 0) {
            tell(&export, format, path);
            status = finish_output();
        } else {
            status = fail(&error);
        }
    }
    merged_free(&merged);
    return status;
}

static int run_export(int count, char **arguments)
{
    struct option options[] = {
        {"format", "FORMAT", "One of those below."},
        {"output", "PATH", "The file or folder to make, or - for standard output.", .letter = 'o'},
        ARGUMENTS_OPTION,
        SELECTION_OPTIONS,
    };
    struct syntax syntax = {options, COUNT_OF(options), (const char *[]){"RUN", NULL}, false};
    parse_arguments(&export_command, &syntax, count, arguments);
    refuse_repeats(&export_command, &options[FORMAT]);
    refuse_repeats(&export_command, &options[OUTPUT]);
    const struct format *format =
        export_format(choose(&export_command, "--format", options[FORMAT].value, format_name));
    const char *path = check_output(format, options[OUTPUT].value);
    struct selection selection = selection_parse(&export_command, &options[SELECTION]);
    int status = write_export(arguments[0], format, path, &selection, options[WITH_ARGUMENTS].uses);
    selection_free(&selection);
    return status;
}

const struct command export_command = {
    "export",
    "RUN --format FORMAT -o PATH [--with-arguments] " SELECTION_USAGE,
    "Writes a run in the format of another tool",
    run_export,
    "A file is replaced only once the new one is whole.",
    {"mpiprof export app.mpiprof --format perfetto -o app.pftrace",
     "mpiprof export app.mpiprof --format folded -o - --ranks 0"},
    print_formats,
};
