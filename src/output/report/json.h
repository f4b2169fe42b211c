/* The summary as JSON. The text report and the CSV of its lists are made from this too. */
#pragma once

#include <jansson.h>

#include "analysis/profile/summary.h"

#define SUMMARY_SCHEMA 1
#define SUMMARY_JSON_FLAGS (JSON_INDENT(1) | JSON_REAL_PRECISION(15))

/* NULL without memory. */
json_t *summary_to_json(struct summary *summary);

/* The keys of the objects in one of the summary's lists, those of `per_rank` and `last_call` as
 * "per_rank.min_s" and so on, separated by spaces. NULL if there is no such list. */
const char *summary_list_keys(const char *list);

/* The lists' names, one at a time. NULL past the last. */
const char *summary_list_name(size_t index);

/* False for a run that was recorded with MPIPROF_MODE=profile. */
bool summary_has_events(const json_t *summary);

/* The value at a path such as "run.wall_s", which a space ends too. NULL, 0 or "" if there is none.
 */
json_t *json_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path);

/* Seconds as nanoseconds, from 0 to MAX_NS whatever a stored summary says. */
int64_t json_ns_at(const json_t *object, const char *path);

/* Appends the value as text, with the flags of json_dumps. Fails without memory. */
int json_put(const json_t *value, size_t flags, struct buffer *out);
