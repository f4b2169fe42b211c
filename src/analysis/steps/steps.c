#include "analysis/steps/steps.h"

/* Each is collective, and runs only if all before it are done. */
static summary_step *const steps[] = {summarize_links, summarize_handovers, summarize_causes};

enum outcome summarize_events(struct run_facts *facts, struct worker *worker)
{
    struct edges edges;
    enum outcome outcome = OUTCOME_DONE;
    edges_open(&edges, worker, &facts->timeline);
    for (size_t i = 0; i < COUNT_OF(steps) && outcome == OUTCOME_DONE; i++)
        outcome = steps[i](facts, worker, &edges);
    edges_close(&edges);
    return outcome;
}
