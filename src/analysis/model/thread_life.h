/* From when to when a thread of a rank that was loaded with its totals is known to have lived. */
#pragma once

#include "analysis/model/rank.h"
#include "util/common.h"

/* The first thread lives as long as the rank, and no other is older. */
static inline uint64_t thread_start_ticks(const struct rank *rank,
                                          const struct thread_facts *thread)
{
    return MAX(rank->process.start_ticks, thread->thread ? thread_born_ticks(thread) : 0);
}

/* Another thread outlives the rank only by an event of its own, and not by a late sample. */
static inline uint64_t thread_end_ticks(const struct rank *rank, const struct thread_facts *thread)
{
    if (!thread->thread || thread->is_team_worker)
        return rank->end_ticks;
    return MAX(MIN(thread->sampled_to_ticks, rank->end_ticks), thread->total.last_ticks);
}

/* Its length, less pauses. */
static inline uint64_t thread_life_ns(const struct rank *rank, const struct thread_facts *thread)
{
    const uint64_t from_ticks = thread_start_ticks(rank, thread);
    const uint64_t to_ticks = MAX(thread_end_ticks(rank, thread), from_ticks);
    const uint64_t ns = rank_ns(rank, to_ticks - from_ticks);
    return ns - MIN(rank_paused_ns(rank, from_ticks, to_ticks), ns);
}

/* Its end, or when the rank stopped storing events if that is sooner. */
static inline uint64_t thread_traced_end_ticks(const struct rank *rank,
                                               const struct thread_facts *thread)
{
    return MIN(thread_end_ticks(rank, thread), rank->limited ? rank->limit_ticks : UINT64_MAX);
}
