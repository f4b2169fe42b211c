#include "analysis/steps/steps.h"

/* Each is collective, and runs only if all before it are done. */
static summary_step *const steps[] = {summarize_links, summarize_handovers, summarize_causes};

enum outcome summarize_events(struct summary *summary, struct worker *worker)
{
    struct edges edges;
    enum outcome outcome = OUTCOME_DONE;
    edges_open(&edges, worker, &summary->timeline);
    for (size_t i = 0; i < COUNT_OF(steps) && outcome == OUTCOME_DONE; i++)
        outcome = steps[i](summary, worker, &edges);
    edges_close(&edges);
    return outcome;
}
