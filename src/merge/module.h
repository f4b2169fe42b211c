/* The analysis and the report, as a library that a job loads privately when it first needs them. */
#pragma once

#include "analysis/steps/running_path.h"

#define MERGE_MODULE_FILE "libmpiprof-merge.so"
#define MERGE_MODULE_NAME "mpiprof_own_merge"

struct merge_module {
    const char *stamp; /* The installation may have been replaced while the job ran. */

    /* Collective. Worker 0 prints the summary on standard error. */
    void (*merge)(const struct run *run, struct exchange *exchange, int64_t budget_ns,
                  const char *shown_folder);

    __typeof__(running_path_create) *path_create;
    __typeof__(running_path_extend) *path_extend;
    __typeof__(running_path_destroy) *path_destroy;
};

extern const struct merge_module mpiprof_own_merge __attribute__((visibility("default")));
