/* The summary of a selection. Every figure in it is worked out for the selection, and whatever is
 * not stays unknown. Only `run`, `clock` and `warnings` are those of the whole run. */
#pragma once

#include "query/selection.h"

/* `trace` is NULL for a run without events. The result lies in the merged run's arena. */
struct run_summary *partial_summary(const struct selection *selection, struct analysed *trace,
                                    struct error *error);

/* The same without the causes of waiting, which take far longer than the rest. */
struct run_summary *partial_totals(const struct selection *selection, struct analysed *trace,
                                   struct error *error);

/* The same, but each rank's lists go to the visitor, and last only as long as that call. */
typedef void rank_totals_visitor(void *context, uint32_t rank, const struct run_summary *totals);
struct run_summary *partial_totals_by_rank(const struct selection *selection,
                                           struct analysed *trace, rank_totals_visitor *visit,
                                           void *context, struct error *error);

/* Whether it works out the list that has this key in the JSON. */
bool partial_summary_has(const char *list);
