/* The parts that the summary's JSON is put together from. */
#pragma once

#include "output/report/json.h"

/* A string, made valid UTF-8. */
json_t *json_from_text(const char *value);
json_t *json_from_text_or_null(const char *value);
json_t *json_from_ns(double ns);
json_t *json_from_line(uint64_t line); /* Null for zero. */
json_t *json_from_peer_or_tag(int64_t value);

/* An object of one of the summary's lists, from an array of values, which it consumes. */
json_t *json_row(const char *list, json_t *values);

/* Orders an array of objects by one of their numbers, largest first. Equal ones keep their order.
 */
void json_sort_by(json_t *rows, const char *key);

/* Each sets its keys of the summary, as far as the analysis has come. */
void json_add_totals(json_t *root, const struct summary *summary, uint64_t readable_ranks);
void json_add_efficiency(json_t *root, const struct summary *summary);
void json_add_waits(json_t *root, const struct summary *summary);
void json_add_causes(json_t *root, const struct summary *summary);      /* Blame, critical path. */
void json_add_activity(json_t *root, const struct summary *summary);    /* Utilization, clusters. */
void json_add_annotations(json_t *root, const struct summary *summary); /* What totals lack. */
void json_add_findings(json_t *root, const struct summary *summary); /* Reads all of the above. */
