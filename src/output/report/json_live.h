/* How a running or unfinished job stands, as the keys `deadlock` and `live` of the summary. */
#pragma once

#include <jansson.h>

#include "live/watch.h"

/* An object with those two keys. */
json_t *json_of_watch(const struct watch *watch, struct symbols *symbols);

/* The same for a run that is looked at once, and whose code addresses have their names. */
json_t *json_of_unfinished_run(const struct run *run, struct symbols *symbols);

/* Sets the keys `window_s`, `activities` and `regions` of `live`. */
void json_add_recent(json_t *live, const struct watch *watch, struct symbols *symbols);

/* The share of its window that a rank spent in MPI. Null if it has no window. */
json_t *json_recent_mpi_share(const struct watched *watched);
