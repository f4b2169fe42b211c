/* Names and times in the form that the queries' answers give them. */
#pragma once

#include <jansson.h>

#include "util/common.h"
#include "util/pool.h"

/* Any bytes as a JSON string. Null for NULL and for "". */
json_t *wording_json(const char *text);

/* The value at a path such as "run.wall_s". NULL, 0 or "" if there is none. */
json_t *json_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path);

/* UTF-8 made safe for a terminal, kept in the pool. */
const char *wording_line(struct pool *pool, const char *text);

static inline double seconds_of(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}
