/* The way from a row of the summary to the user's own code. */
#pragma once

#include "analysis/profile/contexts.h"
#include "analysis/summary/places.h"

/* For each site and wait path, the line that led to most of it. The caller frees the table. */
struct table called_from_index(const struct profile_table *causes);

/* For the row of a site or a wait path. */
struct call_place call_place_of(const struct profile_row *row, const struct table *called_from,
                                struct arena *arena);

/* For each function, the callers that have most of its measure. The caller frees the table. */
struct table callers_index(const struct contexts *contexts, enum context_measure measure);

/* The text of those for the function in this row, or NULL. */
const char *callers_of(const struct profile_row *row, const struct table *index,
                       const struct contexts *contexts, struct arena *arena);

/* Of the names that a row has for a function. */
uint64_t key_of_function(const struct profile_row *row);
