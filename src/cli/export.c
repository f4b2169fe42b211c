#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/selection.h"
#include "cli/stored.h"
#include "export/export.h"
#include "report/figures.h"

enum {
    FORMAT,
    OUTPUT,
    SELECTION
};

static void print_help(FILE *out)
{
    fprintf(out, "  --format FORMAT     One of those below.\n"
                 "  -o, --output PATH   The file to write, or the folder to make. - is standard "
                 "output.\n"
                 "  --ranks LIST        Only these ranks, such as 0-3,8.\n"
                 "  --from TIME         Only from this time of the run, such as 1.5s.\n"
                 "  --to TIME           Only up to this time.\n\n");
    const struct format *format;
    for (size_t i = 0; (format = export_format(i)); i++)
        fprintf(out, "  %-10s %s%s.\n", format->name, format->purpose,
                format->unavailable ? " (not in this build)" : "");
    fprintf(out, "\nExample: mpiprof export app-1234.mpiprof --format perfetto -o app.pftrace\n");
}

/* Exits after wrong usage. */
static const struct format *format_named(const char *name)
{
    const struct format *format;
    for (size_t i = 0; name && (format = export_format(i)); i++)
        if (strcasecmp(format->name, name) == 0)
            return format;
    struct buffer names = {0};
    for (size_t i = 0; (format = export_format(i)); i++)
        buffer_format(&names, "%s%s", i ? ", " : "", format->name);
    if (name)
        usage_error(&export_command, "--format: '%s' is not one of %s", name, buffer_text(&names));
    else
        usage_error(&export_command, "--format is missing; it is one of %s", buffer_text(&names));
    buffer_free(&names);
    exit(EXIT_USAGE);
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
    else if (!json_is_true(json_at(export->merged->summary, "run.complete")))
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
                        struct selection *selection)
{
    if (format->unavailable) {
        complain("%s.", format->unavailable);
        return EXIT_FAILURE;
    }
    struct run run;
    struct merged merged;
    struct error error = {0};
    int status = EXIT_FAILURE;
    if (open_merged(folder, &run, &merged) == 0) {
        struct export export = {&run, &merged, &selection->ranks, selection->window};
        if (selection_fit(selection, &run, merged.summary, &error) == 0 &&
            export_run(&export, format, path, &error) == 0) {
            tell(&export, format, path);
            status = finish_output();
        } else {
            complain("%s.", error.text);
        }
    }
    merged_free(&merged);
    return status;
}

static int run_export(int count, char **arguments)
{
    struct option options[] = {{"format"}, {"output", .letter = 'o'}, SELECTION_OPTIONS};
    struct syntax syntax = {options, COUNT_OF(options), (const char *[]){"RUN", NULL}, false};
    parse_arguments(&export_command, &syntax, count, arguments);
    refuse_repeats(&export_command, &options[FORMAT]);
    refuse_repeats(&export_command, &options[OUTPUT]);
    const struct format *format = format_named(options[FORMAT].value);
    const char *path = check_output(format, options[OUTPUT].value);
    struct selection selection = selection_parse(&export_command, &options[SELECTION]);
    int status = write_export(arguments[0], format, path, &selection);
    selection_free(&selection);
    return status;
}

const struct command export_command = {
    "export",
    "RUN --format FORMAT -o PATH " SELECTION_USAGE,
    "Writes a run in the format of another tool",
    print_help,
    run_export,
};
