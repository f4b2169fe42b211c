/* Opens a run for a command that reads it. */
#pragma once

#include "analysis/summary/merged.h"

enum {
    /* For a command that shows or stores serialisation and transfer. If the stored summary lacks
     * them, they are worked out in memory where that is quick. */
    OPEN_WITH_SERIALISATION = 1,
    OPEN_WITHOUT_ARGUMENTS = 2, /* The summary's command is the program's name alone. */
    OPEN_READ_ONLY = 4          /* A run that has no summary is merged in memory only. */
};

/* As merged_load, with any of the above. Complains and returns -1 on failure. merged_free is due in
 * either case. */
int open_merged(const char *folder, unsigned needs, struct run *run, struct merged *merged);

/* For a command whose output is made to be passed on. */
#define ARGUMENTS_OPTION                                                                           \
    {                                                                                              \
        "with-arguments", NULL, "Includes the program's arguments, apart from secrets."            \
    }

/* Opens the run and its analysed trace, and has `answer` write to standard output, or set the
 * trace's error. Complains of any failure. Returns the exit status. */
int query_trace(const char *folder,
                int (*answer)(struct analysed *trace, const struct run_summary *summary,
                              void *request),
                void *request);
