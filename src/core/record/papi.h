/* A private copy of PAPI, loaded on request.
 *
 * PAPI runs only one set of events on a thread, so sharing it would make the application's own
 * PAPI_start fail. Calls other than papi_read must not run at the same time. They exist only
 * under HAVE_PAPI. */
#pragma once

#include "trace/schema.h"
#include "util/error.h"

int papi_load(struct error *error);

/* An empty set for the calling thread, which alone may use it. Negative on failure. */
int papi_open(struct error *error);
int papi_add(int set, const char *event, struct error *error);
int papi_start(int set, struct error *error);
void papi_close(int set);

/* What each event has counted since the start. */
bool papi_read(int set, long long counts[MAX_COUNTERS]);
