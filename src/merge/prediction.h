/* Answers `mpiprof whatif`, in one process or on the ranks of a launcher. */
#pragma once

#include "analysis/summary/merged.h"
#include "query/replay/whatif.h"

/* Collective. The question has its name as the user typed it. Worker 0 loads the run, and gets the
 * answer in `out` or the reason in `error`. The others read the symbols that it stores.
 */
void prediction_make(struct run *run, struct exchange *exchange, struct whatif_question question,
                     bool as_json, struct buffer *out, struct error *error);
