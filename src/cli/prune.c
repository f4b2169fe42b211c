#include <stdlib.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/stored.h"
#include "merge/pruned_copy.h"
#include "util/common.h"

enum {
    OUTPUT,
    KEEP,
    SELECTION
};

/* Exits after wrong usage. */
static struct selection check_options(struct option *options)
{
    refuse_repeats(&prune_command, &options[OUTPUT]);
    refuse_repeats(&prune_command, &options[KEEP]);
    if (!options[OUTPUT].value)
        exit(usage_error(&prune_command, "-o NEW is missing"));
    if (options[KEEP].value)
        options[KEEP].value = prune_group_name(
            choose(&prune_command, "--keep", options[KEEP].value, prune_group_name));
    struct selection selection = selection_parse(&prune_command, &options[SELECTION]);
    if (!options[KEEP].uses && !selection_is_given(&selection))
        exit(usage_error(&prune_command, "say what to keep: --ranks, --keep, --from or --to"));
    return selection;
}

static int copy(const char *folder, const struct option *options, struct selection *selection)
{
    struct run run;
    struct merged merged;
    struct error error = {0};
    struct buffer description = {0};
    const char *group = selection->all_ranks ? NULL : options[KEEP].value;
    int status = EXIT_FAILURE;
    if (open_merged(folder, OPEN_WITH_SERIALISATION, &run, &merged) == 0) {
        int chosen = group ? prune_add_group(merged.summary, group, &selection->ranks, &error)
                           : selection_fit(selection, &run, merged.summary, &error);
        if (chosen == 0 && prune_copy(&run, &merged, &selection->ranks, selection->window,
                                      options[OUTPUT].value, &description, &error) == 0) {
            printf("%s: %s\n", options[OUTPUT].value, buffer_text(&description));
            status = finish_output();
        } else {
            status = fail(&error);
        }
    }
    buffer_free(&description);
    merged_free(&merged);
    return status;
}

static int prune(int count, char **arguments)
{
    struct option options[] = {
        {"output", "NEW", "The folder to make.", .letter = 'o'},
        {"keep", "GROUP", "Also the ranks of `representatives`, `outliers` or `critical-path`."},
        SELECTION_OPTIONS,
    };
    struct syntax syntax = {options, COUNT_OF(options), (const char *[]){"RUN", NULL}, false};
    parse_arguments(&prune_command, &syntax, count, arguments);
    struct selection selection = check_options(options);
    int status = copy(arguments[0], options, &selection);
    selection_free(&selection);
    return status;
}

const struct command prune_command = {
    "prune",
    "RUN -o NEW [--keep GROUP] " SELECTION_USAGE,
    "Copies some ranks of a run, or a part of its time",
    prune,
    "The copy has their samples, the events that reach into that time, and the summary of the "
    "whole run.",
    {"mpiprof prune app.mpiprof -o small.mpiprof --ranks 0-1 --to 200ms",
     "mpiprof prune app.mpiprof -o path.mpiprof --keep critical-path"},
};
