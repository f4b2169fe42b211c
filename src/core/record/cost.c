#include "core/record/cost.h"

#include "core/process/clock.h"

static uint64_t greatest[COST_KINDS];

void cost_note(enum cost_kind kind, uint64_t value)
{
    uint64_t seen = PUBLISHED(greatest[kind]);
    while (seen < value && !__atomic_compare_exchange_n(&greatest[kind], &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

uint64_t cost_estimate_ns(double step_ticks)
{
    if (step_ticks == 0)
        return 0;
    const double ticks =
        step_ticks *
            (double)(PUBLISHED(greatest[COST_STEPS]) + 2 * PUBLISHED(greatest[COST_SYNC_STEPS])) +
        (double)(PUBLISHED(greatest[COST_RECORDER_TICKS]) + PUBLISHED(greatest[COST_SAMPLE_TICKS]));
    return (uint64_t)(ticks * NS_PER_S / (double)clock_ticks_in(NS_PER_S)) +
           PUBLISHED(greatest[COST_FLUSH_THREAD_NS]) + PUBLISHED(greatest[COST_WATCHER_NS]);
}
