/* The files that are added to a run's folder after the recording. The folder may be shared with
 * the program's own output, or be a colleague's, so these replace only what mpiprof made. */
#pragma once

#include "trace/run.h"
#include "util/ownership.h"

/* Whether the run and its folder are this user's. Nothing is written into another's. */
bool run_is_own(const struct run *run);

/* Whether the file may be written: the run is this user's, and file_is_replaceable() agrees. */
bool run_may_store(const struct run *run, const char *name, file_recognizer *is_ours,
                   struct error *error);

/* Stores sections in a file of the run, compressed and checksummed. */
int run_save(const struct run *run, const char *name, const struct buffer *sections,
             struct error *error);

/* False if the file is missing or damaged. */
bool run_load(const struct run *run, const char *name, struct buffer *sections);
