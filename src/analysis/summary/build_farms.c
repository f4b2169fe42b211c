/* The farms of a run: what their masters saw, together with the waits. */

#include "analysis/summary/build.h"
#include "analysis/summary/run_shares.h"

#define SLACK_SHARE 0.05 /* Of the run. */

void build_farms(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    if (!facts->has_waits)
        return;
    LIST_OPEN(summary->farms);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        const struct farm_row *farm = &row->farm;
        if (!farm->workers || row->rank >= summary->ranks.count)
            continue;
        const double time_s = SECONDS(farm->rounds_ns);
        const double master_wait_s = or_zero(summary->ranks.rows[row->rank].wait_s);
        const double serving_s = MAX(SECONDS(farm->serving_ns), time_s - master_wait_s);
        const double tail_s = SECONDS(farm->tail_ns);
        const double worker_wait_s =
            (summary_wait_seconds(summary) - master_wait_s) / (double)(summary->ranks.count - 1) -
            tail_s;
        /* Where workers wait while the master is idle too, they are not served on demand. */
        if (worker_wait_s > serving_s + (1 + SLACK_SHARE) * summary->run.wall_s - time_s)
            continue;
        LIST_ADD(arena, summary->farms,
                 {(int64_t)row->rank, (int64_t)farm->thread, (int64_t)farm->workers,
                  (int64_t)farm->tasks,
                  SECONDS(timeline_ns(&facts->timeline, row->rank, farm->from_ticks)),
                  SECONDS(timeline_ns(&facts->timeline, row->rank, farm->to_ticks)), time_s,
                  serving_s, MIN(MAX(worker_wait_s, 0), serving_s), tail_s});
    }
}
