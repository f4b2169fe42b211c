/* Opens a run for a command that reads it, or the part that --ranks, --from and --to choose. */
#pragma once

#include "cli/command.h"
#include "output/common/naming.h"
#include "query/selection.h"

extern struct option ranks_option, from_option, to_option;
#define SELECTION_OPTIONS &ranks_option, &from_option, &to_option
#define SELECTION_USAGE "[--ranks LIST] [--from TIME] [--to TIME]"

extern struct option region_option;
#define FILTER_OPTIONS SELECTION_OPTIONS, &region_option
#define FILTER_USAGE SELECTION_USAGE " [--region NAME]"

extern struct option arguments_option; /* Goes with OPEN_TO_PASS_ON. */

extern struct option source_folder_option;

/* Its value, or NULL. Exits if that is no folder. */
const char *chosen_source_folder(void);

struct stored {
    struct run run;
    struct merged merged;
    struct selection selection;
    struct analysed trace;
    struct error error; /* For the command's failures too. */
};

enum {
    /* For a command that shows or stores serialisation and transfer. If the stored summary lacks
     * them, they are worked out in memory where that is quick. */
    OPEN_WITH_SERIALISATION = 1 << 0,
    OPEN_TO_PASS_ON = 1 << 1, /* Without that option, the command is the program's name alone. */
    OPEN_READ_ONLY = 1 << 2,  /* A run that has no summary is merged in memory only. */
    OPEN_WITH_TRACE = 1 << 3,
    OPEN_SELECTED = 1 << 4, /* It fails if the run lacks a chosen rank, or ends before --from. */
    OPEN_WITH_ANY_TRACE = 1 << 5, /* If the run has events. */
    /* For a command that needs only `merged.summary`: a copy of summary.json will do for a run. */
    OPEN_OR_SUMMARY = 1 << 6,
};

/* As merged_load, with any of the above. False on failure. Exits after wrong usage. */
bool stored_open(struct stored *stored, const char *folder, unsigned needs);

/* NULL for a run without events. */
static inline struct analysed *stored_trace(struct stored *stored)
{
    return summary_has_events(stored->merged.summary) ? &stored->trace : NULL;
}

/* For a run that a command is done with, and that has not failed. */
void stored_free(struct stored *stored);

/* Is due in either case, unless stored_free was called. Complains of any failure, or else finishes
 * the output. Returns the exit status. */
int stored_close(struct stored *stored);
