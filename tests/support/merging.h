/* Runs the analysis on a built run, and reads its results. */
#pragma once

#include <jansson.h>

#include "merge/merge.h"
#include "query/selection.h"

/* Fails the test unless there is a summary. A budget of zero means no limit. */
struct merged merge_with(const struct run *run, uint32_t workers, int64_t budget_ns);

/* The summary as its users read it: written as JSON, and parsed. It lasts as long as the test. */
const json_t *json_of(const struct merged *merged);

/* The same for any JSON text, which is freed. */
const json_t *json_parsed(struct buffer *text);

/* What `mpiprof diff --format json` prints. */
const json_t *json_of_diff(const struct run_summary *before, const struct run_summary *after,
                           double threshold);

/* A table of `mpiprof dump`, to be released with free. */
char *dump_text(const struct run *run, struct merged *merged, const char *table);

/* The value at a path such as "run.wall_s". NULL, 0 or "" if there is none. */
json_t *json_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path);

/* A number of the summary, which must be there. `ns_at` takes it from seconds. */
int64_t count_at(const json_t *object, const char *path);
int64_t ns_at(const json_t *object, const char *path);

/* The row of a list that has this name, which must be there. */
const json_t *row_named(const json_t *summary, const char *list, const char *name);

bool has_warning(const json_t *summary, const char *part);

/* Every rank of a run, in some of its time. The caller frees the ranks. */
struct selection select_all(const struct run *run, struct merged *merged, struct window window);
