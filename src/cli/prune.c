#include <stdio.h>

#include "cli/stored.h"
#include "merge/pruned_copy.h"

static struct option output_option = {
    "output", "NEW", "The folder to make.", .letter = 'o', .is_verbatim = true, .only_once = true};
static struct option keep_option = {
    "keep", "GROUP", "Also the ranks of `representatives`, `outliers` or `critical-path`.",
    .only_once = true};

static int prune(char **operands)
{
    const char *output = output_option.value;
    if (!output)
        usage_error("-o NEW is missing");
    const size_t group =
        keep_option.uses ? choose("--keep", keep_option.value, selection_group_name) : 0;
    if (!keep_option.uses && !ranks_option.uses && !from_option.uses && !to_option.uses)
        usage_error("say what to keep: --ranks, --keep, --from or --to");
    struct stored stored;
    SCOPED(buffer) description = {0};
    if (stored_open(&stored, operands[0], OPEN_WITH_SERIALISATION)) {
        if (keep_option.uses && !ranks_option.uses)
            array_free(&stored.selection.ranks);
        if ((!keep_option.uses ||
             selection_add_group(&stored.selection, group, &stored.error) == 0) &&
            prune_copy(&stored.selection, output, &description, &stored.error) == 0)
            printf("%s: %s\n", output, buffer_text(&description));
    }
    return stored_close(&stored);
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
    {"RUN"},
    {&output_option, &keep_option, SELECTION_OPTIONS},
};
