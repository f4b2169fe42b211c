#include <stdio.h>
#include <stdlib.h>

#include "cli/stored.h"
#include "output/common/figures.h"
#include "output/page/page.h"
#include "util/quantity.h"
#include "util/typed.h"

#define MIN_BYTES (512U << 10)
#define MAX_BYTES (1024U << 20) /* Browsers open no more. */

static struct option output_option = {"output",
                                      "FILE",
                                      "By default the run's name with .html, in this folder.",
                                      .letter = 'o',
                                      .is_verbatim = true,
                                      .only_once = true};
static struct option size_option = {"max-size", "SIZE",
                                    "The most that the page may take, such as 10M.", "50000000",
                                    .only_once = true};

static struct option event_option = {"event", "EVENT",
                                     "Keeps the single events around this one, and opens on it.",
                                     .only_once = true};
static struct option source_option = {"with-source", NULL,
                                      "Includes the program's source lines, with their time."};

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
    else if (summary->estimate.thinned)
        printf("with every event that the thinned trace has. Open it in a browser.\n");
    else
        printf("with every event. Open it in a browser.\n");
}

static int view(char **operands)
{
    const char *output = output_option.value;
    uint64_t max_bytes = MAX_BYTES;
    if (output && !*output)
        usage_error("-o: the name is empty");
    if (!typed_is_unlimited(size_option.value) && (!parse_size(size_option.value, &max_bytes) ||
                                                   max_bytes < MIN_BYTES || max_bytes > MAX_BYTES))
        refuse_value(&size_option, "a size from 512K to 1G");
    struct backtrace_request event = {0};
    if (event_option.value && !backtrace_parse_event(event_option.value, &event))
        refuse_value(&event_option, "an event id such as r3t0e1234");
    const char *source_folder = chosen_source_folder();
    if (source_folder && !source_option.uses)
        usage_error("--source-dir goes with --with-source");
    struct stored stored;
    if (stored_open(&stored, operands[0],
                    OPEN_SELECTED | OPEN_WITH_SERIALISATION | OPEN_TO_PASS_ON)) {
        const struct path usual = usual_output(&stored.run);
        const struct page_request request = {max_bytes,     output ? output : usual.text,
                                             !output,       source_option.uses != 0,
                                             source_folder, event_option.value ? &event : NULL};
        struct page_result result = {0};
        if (page_write(&stored.selection, &request, &result, &stored.error) == 0)
            tell(request.path, stored.merged.summary, &result);
    }
    return stored_close(&stored);
}

const struct command view_command = {
    "view",
    "RUN [-o FILE] [--max-size SIZE] [--event EVENT] [--with-arguments] [--with-source] "
    "[--source-dir FOLDER] " SELECTION_USAGE,
    "Writes a page with the run's timeline",
    view,
    "The page needs no server and no network: copy it anywhere, and open it in a browser. What "
    "does not fit as single events is added up, and the page says where.",
    {"mpiprof view app.mpiprof", "mpiprof view app.mpiprof -o start.html --ranks 0-1 --to 1.5s"},
    {"RUN"},
    {&output_option, &size_option, &event_option, &arguments_option, &source_option,
     &source_folder_option, SELECTION_OPTIONS},
};
