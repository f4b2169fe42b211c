#include "output/common/chosen_ranks.h"

#include "util/ranges.h"

static uint64_t count_events(const struct rank *rank)
{
    uint64_t events = 0;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        events += thread->total.events;
    return events;
}

void chosen_ranks_each(const struct chosen_ranks *chosen, __typeof__(rank_load) *load,
                       bool (*visit)(void *context, struct rank *rank), void *context)
{
    bool go_on = true;
    progress_start(chosen->progress, chosen->stage, ranges_count(chosen->set));
    ARRAY_EACH (const struct range, range, chosen->set) {
        for (uint32_t number = range->first;
             go_on && number <= range->last && worker_may_go_on(chosen->worker); number++) {
            struct rank rank;
            struct error told_by_the_summary = {0};
            const bool readable =
                load(&rank, chosen->worker->run, number, &told_by_the_summary) == 0;
            progress_next_part(chosen->progress, count_events(&rank));
            go_on = !readable || visit(context, &rank);
            rank_free(&rank);
        }
    }
}
