#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/stored.h"
#include "output/common/figures.h"
#include "output/page/page.h"
#include "util/common.h"
#include "util/quantity.h"

#define USUAL_MAX_BYTES 50000000
#define MIN_BYTES (512U << 10)
#define MAX_BYTES (1024U << 20) /* Browsers open no more. */

enum {
    OUTPUT,
    MAX_SIZE,
    WITH_ARGUMENTS,
    SELECTION
};

/* Exits after wrong usage. */
static uint64_t max_bytes_of(const struct option *option)
{
    uint64_t bytes = USUAL_MAX_BYTES;
    refuse_repeats(&view_command, option);
    if (option->value &&
        (!parse_size(option->value, &bytes) || bytes < MIN_BYTES || bytes > MAX_BYTES))
        exit(usage_error(&view_command, "--max-size: '%s' is not a size from 512K to 1G",
                         option->value));
    return bytes;
}

static struct path usual_output(const struct run *run)
{
    struct path folder;
    return path_format("%s.html", realpath(run->folder.text, folder.text) ? path_base(folder.text)
                                                                          : "mpiprof");
}

static void tell(const char *path, const struct run_summary *summary,
                 const struct page_result *result)
{
    if (strcmp(path, "-") == 0)
        return;
    printf("%s: %s, ", path, figure_bytes((double)result->bytes).text);
    if (!summary_has_events(summary))
        printf("with no timeline, since the run was recorded with MPIPROF_MODE=profile.\n");
    else if (result->detailed_share < 1)
        printf("with single events for %s%% of the time and sums for the rest. --from, --to and "
               "--ranks choose a part to see in full.\n",
               figure_percent(result->detailed_share).text);
    else
        printf("with every event. Open it in a browser.\n");
}

static int write_page(const char *folder, const char *output, struct selection *selection,
                      uint64_t max_bytes, bool with_arguments)
{
    struct run run;
    struct merged merged;
    struct error error = {0};
    int status = EXIT_FAILURE;
    const unsigned needs = OPEN_WITH_SERIALISATION | (with_arguments ? 0 : OPEN_WITHOUT_ARGUMENTS);
    if (open_merged(folder, needs, &run, &merged) == 0) {
        const struct path usual = usual_output(&run);
        const struct page_request request = {&selection->ranks, selection->window, max_bytes,
                                             output ? output : usual.text, !output};
        struct page_result result = {0};
        if (selection_fit(selection, &run, merged.summary, &error) == 0 &&
            page_write(&run, &merged, &request, &result, &error) == 0) {
            tell(request.path, merged.summary, &result);
            status = finish_output();
        } else {
            status = fail(&error);
        }
    }
    merged_free(&merged);
    return status;
}

static int view(int count, char **arguments)
{
    struct option options[] = {
        {"output", "FILE", "By default the run's name with .html, in this folder.", .letter = 'o'},
        {"max-size", "SIZE", "The most that the page may take, such as 10M. Default: 50000000."},
        ARGUMENTS_OPTION,
        SELECTION_OPTIONS,
    };
    struct syntax syntax = {options, COUNT_OF(options), (const char *[]){"RUN", NULL}, false};
    parse_arguments(&view_command, &syntax, count, arguments);
    refuse_repeats(&view_command, &options[OUTPUT]);
    if (options[OUTPUT].value && !*options[OUTPUT].value)
        return usage_error(&view_command, "-o: the name is empty");
    const uint64_t max_bytes = max_bytes_of(&options[MAX_SIZE]);
    struct selection selection = selection_parse(&view_command, &options[SELECTION]);
    int status = write_page(arguments[0], options[OUTPUT].value, &selection, max_bytes,
                            options[WITH_ARGUMENTS].uses);
    selection_free(&selection);
    return status;
}

const struct command view_command = {
    "view",
    "RUN [-o FILE] [--max-size SIZE] [--with-arguments] " SELECTION_USAGE,
    "Writes a page with the run's timeline",
    view,
    "The page needs no server and no network: copy it anywhere, and open it in a browser. What "
    "does not fit as single events is added up, and the page says where.",
    {"mpiprof view app.mpiprof", "mpiprof view app.mpiprof -o start.html --ranks 0-1 --to 1.5s"},
};
