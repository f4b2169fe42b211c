/* Pauses and the trace window. Events are recorded as ever, and sorted out when a chunk closes. */
#pragma once

#include "trace/pauses.h"
#include "util/common.h"
#include "util/settings.h"

extern struct pauses own_pauses;

/* Applies the settings, and what the application has asked for so far, from the start of the run.
 */
void pausing_start(const struct settings *settings, uint64_t start_ticks);

/* Also before the recording. */
bool pausing_set(bool paused); /* Returns what it was. */

/* Says that the calling thread makes MPI calls. */
void pausing_note_caller(void);

/* What to store of a chunk, or NULL for nothing. `spare` is allocated here, if it is needed. */
const struct chunk *pausing_filter(const struct chunk *chunk, struct chunk **spare);
