#include "analysis/model/own_ranks.h"

void own_ranks_each(struct worker *worker, __typeof__(rank_load) *load,
                    void (*visit)(void *context, struct rank *rank), void *context)
{
    for (uint32_t number = worker->first_rank;
         number < worker->end_rank && worker_may_go_on(worker); number++) {
        if (worker->only_rank) {
            visit(context, worker->only_rank);
            return;
        }
        struct rank rank;
        struct error told_by_the_totals = {0};
        if (load(&rank, worker->run, number, &told_by_the_totals) == 0)
            visit(context, &rank);
        rank_free(&rank);
    }
}
