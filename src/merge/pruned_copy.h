/* Copies a run, keeping the events and samples of some ranks, or of some time.
 *
 * The copy keeps the summary, clocks and symbols of the whole run, and is never merged again. So
 * its totals, times and event ids are those of the original. */
#pragma once

#include "query/selection.h"

/* `folder` must not exist, and does not after a failure.
 * `description` gets a sentence on what the copy holds. */
int prune_copy(const struct selection *selection, const char *folder, struct buffer *description,
               struct error *error);
