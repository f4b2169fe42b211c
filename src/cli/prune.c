#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/stored.h"
#include "query/prune.h"
#include "util/common.h"
#include "util/quantity.h"

enum {
    OUTPUT,
    RANKS,
    KEEP,
    FROM,
    TO
};

static void print_help(FILE *out)
{
    fprintf(out,
            "Copies the events and samples that are chosen, and the summary of the whole run.\n\n"
            "  -o, --output NEW   The folder to make.\n"
            "  --ranks LIST       Keeps these ranks, such as 0-3,8.\n"
            "  --keep GROUP       Keeps representatives, outliers or critical-path ranks, too.\n"
            "  --from TIME        Keeps what ends at this time of the run or later, such as 1.5s.\n"
            "  --to TIME          Keeps what ends by this time.\n\n"
            "Example: mpiprof prune app-1234.mpiprof -o small.mpiprof --ranks 0-3 --to 2m\n");
}

static void take_time(const struct option *option, int64_t *ns)
{
    uint64_t parsed_ns;
    if (!option->value)
        return;
    if (!parse_duration(option->value, &parsed_ns) || parsed_ns >= INT64_MAX)
        exit(usage_error(&prune_command, "--%s: '%s' is not a time such as 1.5s", option->name,
                         option->value));
    *ns = (int64_t)parsed_ns;
}

/* Exits after wrong usage. */
static struct window check_options(const struct option *options)
{
    struct window window = WHOLE_TIME;
    for (int i = OUTPUT; i <= TO; i++)
        if (options[i].uses > 1)
            exit(usage_error(&prune_command, "--%s is given more than once", options[i].name));
    take_time(&options[FROM], &window.from_ns);
    take_time(&options[TO], &window.to_ns);
    if (window.from_ns >= window.to_ns)
        exit(usage_error(&prune_command, "--from must come before --to"));
    if (!options[OUTPUT].value)
        exit(usage_error(&prune_command, "-o NEW is missing"));
    if (!options[RANKS].uses && !options[KEEP].uses && !options[FROM].uses && !options[TO].uses)
        exit(usage_error(&prune_command, "say what to keep: --ranks, --keep, --from or --to"));
    if (options[KEEP].value && !prune_knows_group(options[KEEP].value))
        exit(usage_error(&prune_command,
                         "--keep: '%s' is not representatives, outliers or critical-path",
                         options[KEEP].value));
    return window;
}

static int copy(const char *folder, const struct option *options, struct array *ranks,
                struct window window)
{
    struct run run;
    struct merged merged;
    struct error error = {0};
    struct buffer description = {0};
    const char *group = options[KEEP].value;
    int status = EXIT_FAILURE;
    if (open_merged(folder, &run, &merged) == 0) {
        if (!group && !ranks->count)
            ranges_add(ranks, 0, run.ranks - 1);
        if ((!group || prune_add_group(merged.summary, group, ranks, &error) == 0) &&
            prune_copy(&run, &merged, ranks, window, options[OUTPUT].value, &description, &error) ==
                0) {
            printf("%s: %s\n", options[OUTPUT].value, buffer_text(&description));
            status = finish_output();
        } else {
            complain("%s.", error.text);
        }
    }
    buffer_free(&description);
    merged_free(&merged);
    return status;
}

static int prune(int count, char **arguments)
{
    struct option options[] = {{"output", .letter = 'o'}, {"ranks"}, {"keep"}, {"from"}, {"to"}};
    struct syntax syntax = {options, COUNT_OF(options), (const char *[]){"RUN", NULL}, false};
    parse_arguments(&prune_command, &syntax, count, arguments);
    struct window window = check_options(options);
    struct array ranks = RANGES_EMPTY;
    const char *list = options[RANKS].value;
    int status =
        list && (!*list || !ranges_parse(&ranks, list))
            ? usage_error(&prune_command, "--ranks: '%s' is not a list such as 0-3,8", list)
            : copy(arguments[0], options, &ranks, window);
    array_free(&ranks);
    return status;
}

const struct command prune_command = {
    "prune",
    "RUN -o NEW [--ranks LIST] [--keep GROUP] [--from TIME] [--to TIME]",
    "Copies some ranks of a run, or a part of its time",
    print_help,
    prune,
};
