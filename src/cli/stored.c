#include "cli/stored.h"

#include <stdlib.h>

#include "cli/output.h"
#include "merge/stored.h"
#include "merge/replays.h"

int open_merged(const char *folder, unsigned needs, struct run *run, struct merged *merged)
{
    *merged = (struct merged){0};
    if (run_open(run, folder, &merged->error) == 0) {
        run->read_only |= (needs & OPEN_READ_ONLY) != 0;
        merged_load(run, merged);
    }
    if (!merged->summary) {
        complain("%s.", merged->error.text);
        return -1;
    }
    run->numbering = &merged->symbols.numbering;
    if (needs & OPEN_WITH_SERIALISATION)
        replay_if_quick(run, merged);
    if (needs & OPEN_WITHOUT_ARGUMENTS)
        merged->summary->run.command = merged->summary->run.program;
    return 0;
}

int query_trace(const char *folder,
                int (*answer)(struct analysed *trace, const struct run_summary *summary,
                              void *request),
                void *request)
{
    struct run run;
    struct merged merged;
    int status = EXIT_FAILURE;
    if (open_merged(folder, 0, &run, &merged) == 0) {
        struct analysed trace;
        struct error error = {0};
        if (merged_open_trace(&trace, &run, &merged, &error) == 0 &&
            answer(&trace, merged.summary, request) == 0)
            status = finish_output();
        else
            status = fail(&error);
        analysed_close(&trace);
    }
    merged_free(&merged);
    return status;
}
