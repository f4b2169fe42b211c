#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/stored.h"
#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "output/export/export.h"

static struct option kind_option = {"format", "FORMAT", "One of those below.", .only_once = true};
static struct option output_option = {"output",
                                      "PATH",
                                      "The file or folder to make, or - for standard output.",
                                      .letter = 'o',
                                      .is_verbatim = true,
                                      .only_once = true};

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
        usage_error("-o PATH is missing");
    if (!is_standard_output(path))
        return path;
    if (format->is_folder)
        usage_error("-o: %s is a folder of files, so it needs a name", format->name);
    if (format->is_timeline && isatty(STDOUT_FILENO))
        usage_error("-o: %s is not text, and the output is a terminal", format->name);
    return "-";
}

static void tell(const struct export *export, const struct format *format, const char *path)
{
    const struct reading *reading = &export->reading;
    const char *folder = reading->run->folder.text;
    uint64_t missing = ranges_count(reading->ranks) - reading->ranks_read;
    if (run_is_pruned(reading->run))
        complain("%s is a pruned copy, so the export has less than its report.", folder);
    else if (missing)
        complain("%s of the ranks left no stream that can be read.",
                 figure_count((double)missing).text);
    else if (!reading->merged->summary->run.complete)
        complain("%s is incomplete. The export has what was recorded.", folder);
    else if (export->is_cut && (format->is_timeline || !window_is_whole(reading->window)))
        complain("%s has no events for some of its time, which is shown as [not traced].", folder);
    if (strcmp(path, "-") == 0)
        return;
    SCOPED(buffer) line = {0};
    if (format->is_timeline) {
        put_count(&line, (int64_t) export->written_calls, "call");
        buffer_format(&line, " and ");
        put_count(&line, (int64_t) export->written_messages, "message");
    }
    buffer_format(&line, "%s of ", format->is_timeline ? "" : "the stacks");
    put_count(&line, reading->ranks_read, "rank");
    printf("%s: %s.\n", path, buffer_text(&line));
}

static int run_export(char **operands)
{
    const struct format *format = export_format(choose("--format", kind_option.value, format_name));
    const char *path = check_output(format, output_option.value);
    struct stored stored;
    struct export export;
    if (format->unavailable) {
        complain("%s.", format->unavailable);
        return EXIT_FAILURE;
    }
    if (stored_open(&stored, operands[0], OPEN_SELECTED | OPEN_TO_PASS_ON) &&
        export_run(&export, &stored.selection, format, path, &stored.error) == 0)
        tell(&export, format, path);
    return stored_close(&stored);
}

const struct command export_command = {
    "export",
    "RUN --format FORMAT -o PATH [--with-arguments] " SELECTION_USAGE,
    "Writes a run in the format of another tool",
    run_export,
    "A file is replaced only once the new one is whole.",
    {"mpiprof export app.mpiprof --format perfetto -o app.pftrace",
     "mpiprof export app.mpiprof --format folded -o - --ranks 0"},
    {"RUN"},
    {&kind_option, &output_option, &arguments_option, SELECTION_OPTIONS},
    .print_lists = print_formats,
};
