#include "analysis/profile/contention.h"

#include "analysis/model/thread_life.h"
#include "analysis/profile/functions.h"
#include "util/whole.h"

#define MIN_QUEUED_SHARE 0.1 /* Of a thread's life. */

/* Threads that each live for a part of the run count by that part. An idle pool takes cores from
 * the others, but loses nothing itself. */
struct contention_row contention_of(const struct rank *rank, uint64_t wall_ns,
                                    uint64_t busy_threads)
{
    struct contention_row row = {0};
    double contending_ns = 0;
    uint64_t all_work_ns = 0;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        const double life_ns = (double)thread_life_ns(rank, thread);
        const double queueing = thread_queueing(rank, thread);
        const uint64_t cpu_ns = thread->cpu_ns - MIN(thread->idle_pool_ns, thread->cpu_ns);
        const uint64_t queued_ns = whole_up_to((double)cpu_ns * queueing, wall_ns);
        const uint64_t on_cpu_ns = outside_time_of(rank, thread).on_cpu_ns;
        const uint64_t work_ns = on_cpu_ns - MIN(thread->idle_pool_ns, on_cpu_ns);
        if ((double)thread->cpu_ns * queueing > MIN_QUEUED_SHARE * life_ns)
            contending_ns += life_ns;
        row.queued_ns += queued_ns;
        row.lost_ns += queued_ns + cpu_ns - MIN(work_ns, cpu_ns);
        row.work_ns = MAX(row.work_ns, work_ns);
        all_work_ns += work_ns;
    }
    row.threads = whole_up_to(contending_ns / (double)MAX(wall_ns, 1), MAX_THREADS);
    row.work_ns = MAX(row.work_ns, all_work_ns / MAX(MAX(row.threads, busy_threads), 1));
    return row;
}
