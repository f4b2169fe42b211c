#include "analysis/profile/listeners.h"

#include "analysis/profile/functions.h"

#define MAX_LISTENER_SHARE 0.05 /* Of its life, that it works. */
#define MIN_LISTENER_LIFE 0.25  /* Of the run. One that is started for a task is waited for. */
#define MIN_WORKER_SHARE 0.01
#define MIN_WORK_RATIO 10

struct candidate {
    uint64_t thread;
    double work_share, life_ns;
    uint64_t operations;
    bool is_awake; /* For most of what counts as its work. */
};

static struct candidate candidate_of(const struct rank *rank, const struct thread_facts *thread)
{
    const uint64_t from_ticks =
        MAX(thread->thread ? thread_born_ticks(thread) : 0, rank->process.start_ticks);
    const uint64_t to_ticks =
        thread->thread ? MAX(thread->sampled_to_ticks, thread->total.last_ticks) : rank->end_ticks;
    const double life_ns = (double)rank_ns(rank, MAX(to_ticks, from_ticks) - from_ticks) -
                           (double)rank_paused_ns(rank, from_ticks, to_ticks);
    double work_ns = life_ns - (double)rank_ns(rank, thread->total.mpi_ticks);
    TABLE_EACH (const struct poll_loop, loop, &rank->polls) {
        const struct poll_total *polls = &loop->total;
        if (loop->thread != thread->thread || loop->verdict > POLLS_IDLE)
            continue;
        const uint64_t long_ns =
            thread->sampled_from_ticks ? rank_ns(rank, polls->long_gap_ticks) : 0;
        work_ns -= (double)rank_ns(rank, polls->gap_ticks + polls->short_gap_ticks) +
                   (double)(long_ns - MIN(loop->busy_ns, long_ns));
    }
    const struct outside_time outside = outside_time_of(rank, thread);
    return (struct candidate){thread->thread, MAX(work_ns, 0) / MAX(life_ns, 1), life_ns,
                              thread->operations,
                              2 * (double)(outside.on_cpu_ns + outside.queued_ns) > work_ns};
}

/* A thread that sleeps and leaves the communication to others may be waiting for them. */
static bool works_beside(const struct candidate *worker, const struct candidate *listener)
{
    return worker->work_share >= MAX(MIN_WORKER_SHARE, MIN_WORK_RATIO * listener->work_share) &&
           (worker->is_awake || worker->operations > listener->operations);
}

void listeners_find(struct rank *rank)
{
    struct array candidates = ARRAY_OF(struct candidate);
    struct candidate awake = {0};     /* The one of those that works most. */
    struct candidate talkative = {0}; /* The worker with the most operations. */
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        if (rank->threads.entries.count == 1 || !thread->total.calls || thread->total.flows ||
            rank_is_relay(rank, thread->thread))
            continue;
        const struct candidate candidate = candidate_of(rank, thread);
        array_push(&candidates, &candidate);
        if (candidate.is_awake && candidate.work_share > awake.work_share)
            awake = candidate;
        if (candidate.work_share >= MIN_WORKER_SHARE && candidate.operations > talkative.operations)
            talkative = candidate;
    }
    const uint64_t start_ticks = rank->process.start_ticks;
    const double run_ns = (double)rank_ns(rank, rank->end_ticks - start_ticks) -
                          (double)rank_paused_ns(rank, start_ticks, rank->end_ticks);
    ARRAY_EACH (const struct candidate, candidate, &candidates)
        if (candidate->work_share < MAX_LISTENER_SHARE &&
            candidate->life_ns >= MIN_LISTENER_LIFE * run_ns &&
            (works_beside(&awake, candidate) || works_beside(&talkative, candidate)))
            table_put(&rank->relays, &(struct relay_record){candidate->thread});
    array_free(&candidates);
}
