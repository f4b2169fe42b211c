#include "cli/output.h"
#include "cli/stored.h"
#include "output/report/text.h"
#include "query/partial_summary.h"

static struct option sort_option = {
    "sort", "self|total", "Orders functions by their own time, or by that with all they call.",
    "self"};

static const char *order_name(size_t index)
{
    static const char *const names[] = {"self", "total", NULL};
    return names[index];
}

static double total_s(const void *function)
{
    return ((const struct function_summary *)function)->total_s;
}

static int report(char **operands)
{
    const bool json = wants_json();
    const bool by_total = choose("--sort", sort_option.value, order_name) == 1;
    const bool is_part =
        ranks_option.uses || from_option.uses || to_option.uses || region_option.uses;
    struct stored stored;
    if (!stored_open(&stored, operands[0],
                     is_part ? OPEN_SELECTED | OPEN_WITH_ANY_TRACE : OPEN_WITH_SERIALISATION))
        return stored_close(&stored);
    struct run_summary *summary =
        is_part ? partial_summary(&stored.selection, stored_trace(&stored), &stored.error)
                : stored.merged.summary;
    if (summary) {
        struct buffer text = {0};
        summary->has_functions_by_total = by_total;
        if (by_total)
            LIST_SORT(&stored.merged.arena, summary->functions, total_s);
        (json ? report_json : is_part ? report_part : report_full)(summary, &text);
        print_answer(&text, &stored.error);
    }
    return stored_close(&stored);
}

const struct command report_command = {
    "report",
    "RUN [--sort self|total] " FILTER_USAGE " " FORMAT_USAGE,
    "Prints the full summary of a run",
    report,
    "RUN is the run's folder. A run that has no summary yet is merged first. For some ranks, a "
    "time "
    "or a region, the tables are worked out afresh, and what holds only for the whole run is left "
    "out.",
    {"mpiprof report app.mpiprof", "mpiprof report app.mpiprof --format json > summary.json",
     "mpiprof report app.mpiprof --ranks 0 --to 200ms --sort total"},
    {"RUN"},
    {&sort_option, FILTER_OPTIONS, &format_option},
};
