/* Names and times in the form that the queries' answers give them. */
#pragma once

#include <jansson.h>

#include "util/common.h"
#include "util/pool.h"

/* Any bytes as a JSON string. Null for NULL and for "". */
json_t *wording_json(const char *text);

/* UTF-8 made safe for a terminal, kept in the pool. */
const char *wording_line(struct pool *pool, const char *text);

static inline double seconds_of(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}
