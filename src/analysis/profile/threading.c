#include "analysis/profile/threading.h"

#include "analysis/engine/row_order.h"
#include "analysis/model/thread_life.h"
#include "analysis/profile/constructs.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/poll_loops.h"
#include "util/whole.h"

/* Outside OpenMP's teams, a thread counts if it is active for this part of its life, and a number
 * of threads if that many live at once for this part of the run. */
#define MIN_PART 10

struct spinning {
    uint64_t thread, cpu_ns;
};

/* For how long so many threads lived at once. */
struct crowd {
    uint64_t threads, ticks;
};

struct life_change {
    uint64_t ticks, begins;
};

struct census {
    const struct rank *rank;
    struct table spinning;
    struct array changes;
    struct frames frames;
    uint64_t useful_ns, most_useful_ns, spinning_ns;
    uint64_t helpers_ns;       /* The useful time of the threads beside the first. */
    uint64_t first_blocked_ns; /* In its waits for them. */
    bool counts_first;
    bool has_helpers; /* Busy ones, or a thread that waits for one. */
};

static void add_sample(void *context, const struct sample *sample)
{
    struct census *census = context;
    if (sample->kind != SAMPLE_APPLICATION || !sample->depth ||
        !runtime_name(module_name(census->rank, sample->frames[0])))
        return;
    const struct stack stack = frames_of_stack(&census->frames, sample->frames, sample->depth);
    if (stack.depth && frame_is_openmp(stack.frames))
        table_add_sums(&census->spinning, &(struct spinning){sample->thread, sample->cpu_ns});
}

/* Outside MPI and the calls among threads. */
static uint64_t working_ns(const struct rank *rank, const struct thread_facts *thread,
                           uint64_t life_ns)
{
    if (thread_is_helper(thread)) {
        const uint64_t cpu_ns = outside_time_of(rank, thread).on_cpu_ns;
        return whole_up_to((double)(cpu_ns - MIN(thread->idle_pool_ns, cpu_ns)) *
                               (1 + thread_queueing(rank, thread)),
                           life_ns);
    }
    uint64_t ticks = thread->total.mpi_ticks + thread_sync_ticks(thread);
    TABLE_EACH (const struct poll_loop, loop, &rank->polls)
        ticks += loop->thread == thread->thread ? loop_lost_ticks(loop) : 0;
    return life_ns - MIN(rank_ns(rank, ticks), life_ns);
}

static double cpu_share(const struct rank *rank, const struct thread_facts *thread)
{
    return thread ? (double)thread->cpu_ns / (double)MAX(thread_life_ns(rank, thread), 1) : 0;
}

/* A library's pool is no fault of the program for as long as that has little use for it. Neither is
 * a helper that does little, but queues for the first thread's core. */
static bool is_active(const struct rank *rank, const struct thread_facts *thread,
                      uint64_t useful_ns, uint64_t life_ns)
{
    if (thread->idle_pool_ns && thread_is_helper(thread))
        return 2 * useful_ns > life_ns;
    if (thread_is_helper(thread) && cpu_share(rank, thread) * MIN_PART <
                                        cpu_share(rank, table_find(&rank->threads, &(uint64_t){0})))
        return false;
    const struct outside_time outside = outside_time_of(rank, thread);
    const uint64_t awake_ns = useful_ns - MIN(outside.off_cpu_ns - outside.queued_ns, useful_ns);
    return (awake_ns + rank_ns(rank, thread->total.mpi_ticks)) * MIN_PART > life_ns;
}

static void add_thread(struct census *census, const struct thread_facts *thread)
{
    const struct rank *rank = census->rank;
    const uint64_t life_ns = thread_life_ns(rank, thread);
    const uint64_t work_ns = working_ns(rank, thread, life_ns);
    const struct spinning *spinning = table_find(&census->spinning, &thread->thread);
    const uint64_t spinning_ns = spinning ? MIN(spinning->cpu_ns, work_ns) : 0;
    const uint64_t useful_ns = work_ns - spinning_ns;
    census->has_helpers |= thread->total.blocked_ticks != 0 && !thread_is_helper(thread);
    if (!thread->thread)
        census->first_blocked_ns = rank_ns(rank, thread->total.blocked_ticks);
    if (!thread->in_team && !is_active(rank, thread, useful_ns, life_ns))
        return;
    census->has_helpers |= thread_is_helper(thread);
    census->useful_ns += useful_ns;
    census->spinning_ns += thread->in_team ? spinning_ns : 0;
    census->most_useful_ns = MAX(census->most_useful_ns, useful_ns);
    if (thread->in_team || !life_ns)
        return;
    if (thread->thread)
        census->helpers_ns += useful_ns + rank_ns(rank, thread->total.mpi_ticks);
    else
        census->counts_first = true;
    array_push(&census->changes, &(struct life_change){thread_start_ticks(rank, thread), true});
    array_push(&census->changes, &(struct life_change){thread_end_ticks(rank, thread), false});
}

static int by_time(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

static uint64_t threads_at_once(struct array *changes, uint64_t run_ticks)
{
    SCOPED(table) durations = TABLE_OF(struct crowd, 1);
    uint64_t living = 0;
    uint64_t most = 0;
    uint64_t since_ticks = 0;
    array_sort(changes, by_time);
    ARRAY_EACH (const struct life_change, change, changes) {
        table_add_sums(&durations, &(struct crowd){living, change->ticks - since_ticks});
        since_ticks = change->ticks;
        living += change->begins ? 1 : UINT64_MAX;
        most = MAX(most, living);
    }
    for (uint64_t ticks = 0; most; most--) {
        const struct crowd *duration = table_find(&durations, &most);
        if ((ticks += duration ? duration->ticks : 0) >= run_ticks / MIN_PART)
            break;
    }
    return most;
}

/* A first thread that sleeps whenever the others work shares a place with one of them. */
static uint64_t plain_threads(struct census *census)
{
    const struct rank *rank = census->rank;
    const uint64_t run_ticks = rank->end_ticks - rank->process.start_ticks;
    const uint64_t threads = threads_at_once(&census->changes, run_ticks);
    const uint64_t slack_ns = rank_ns(rank, run_ticks) / MIN_PART;
    return threads - (threads > 1 && census->counts_first && census->first_blocked_ns > slack_ns &&
                      census->helpers_ns / (threads - 1) < census->first_blocked_ns + slack_ns);
}

/* Without teams, all that is known is how far the threads are from the busiest. Where they come and
 * go, the first thread's waits for them show how long the busiest took. */
static struct construct_losses losses_of(const struct census *census, uint64_t threads)
{
    const uint64_t busiest_ns = MAX(census->most_useful_ns, census->first_blocked_ns);
    if (!census->rank->team_size)
        return (struct construct_losses){threads * busiest_ns -
                                         MIN(census->useful_ns, threads * busiest_ns)};
    struct construct_losses losses = construct_losses_of(census->rank);
    losses.sync_ns += census->spinning_ns;
    return losses;
}

void add_threading(struct rank_row *row, const struct run *run, const struct rank *rank,
                   struct symbols *symbols)
{
    row->threading = (struct threading_row){1, row->useful_ns};
    if (rank->threads.entries.count == 1)
        return;
    struct census census = {rank, TABLE_OF(struct spinning, 1), ARRAY_OF(struct life_change)};
    frames_open(&census.frames, rank, symbols);
    rank_walk_samples(run, rank, add_sample, &census);
    frames_close(&census.frames);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (!rank_is_relay(rank, thread->thread))
            add_thread(&census, thread);
    const uint64_t threads = MAX(rank->team_size + plain_threads(&census), 1);
    table_free(&census.spinning);
    array_free(&census.changes);
    row->threading = (struct threading_row){threads, threads * row->useful_ns};
    if (threads == 1 || (!rank->team_size && !census.has_helpers))
        return;

    const uint64_t useful_ns = MIN(census.useful_ns, threads * (row->wall_ns - row->paused_ns));
    row->useful_ns = MAX(row->useful_ns, (useful_ns + threads - 1) / threads);
    /* Threads also wait at barriers for one that is in MPI, and that loss is MPI's. */
    const uint64_t lost_ns = threads * row->useful_ns - useful_ns;
    const struct construct_losses losses = losses_of(&census, threads);
    const uint64_t sync_ns = MIN(losses.sync_ns, lost_ns);
    row->threading = (struct threading_row){threads, useful_ns,
                                            MIN(losses.imbalance_ns, lost_ns - sync_ns), sync_ns};
}
