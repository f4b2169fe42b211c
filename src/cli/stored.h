/* Opens a run for a command that reads it. */
#pragma once

#include "analysis/analysed/analysed.h"
#include "output/report/merge.h"

/* Fails for a pruned copy. */
int check_mergeable(const struct run *run, struct error *error);

/* Loads the stored summary, or merges the run if that is missing or could be better. Complains
 * and returns -1 on failure. merged_free is due in either case. */
int open_merged(const char *folder, struct run *run, struct merged *merged);

/* For a command whose output is made to be passed on. */
#define ARGUMENTS_OPTION                                                                           \
    {                                                                                              \
        "with-arguments", NULL, "Includes the program's arguments, apart from secrets."            \
    }

/* The same. Unless they are wanted, the summary's command is the program's name alone. */
int open_to_pass_on(const char *folder, bool with_arguments, struct run *run,
                    struct merged *merged);

/* As open_merged, and adds to a stored summary what the job had no time for, if that is quick. */
int open_refined(const char *folder, struct run *run, struct merged *merged);

/* As open_merged, without storing anything in the run's folder. */
int peek_merged(const char *folder, struct run *run, struct merged *merged);

/* Opens the run and its analysed trace, and has `answer` write to standard output, or set the
 * trace's error. Complains of any failure. Returns the exit status. */
int query_trace(const char *folder,
                int (*answer)(struct analysed *trace, const json_t *summary, void *request),
                void *request);
