/* The summary of a selection. Every figure in it is worked out for the selection, and whatever is
 * not stays unknown. Only `run`, `clock` and `warnings` are those of the whole run. */
#pragma once

#include "query/selection.h"

/* `trace` is NULL for a run without events. The result lies in the merged run's arena. */
struct run_summary *partial_summary(const struct selection *selection, struct analysed *trace,
                                    struct error *error);
