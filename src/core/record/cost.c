#include "core/record/cost.h"

#include "core/process/clock.h"

static uint64_t max_steps, max_recorder_ticks, max_sample_ticks, helper_ns;

static void raise_to(uint64_t *most, uint64_t value)
{
    uint64_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

void cost_of_recorder(uint64_t steps, uint64_t ticks)
{
    raise_to(&max_steps, steps);
    raise_to(&max_recorder_ticks, ticks);
}

void cost_of_samples(uint64_t ticks)
{
    raise_to(&max_sample_ticks, ticks);
}

void cost_of_helper(void)
{
    PUBLISH(helper_ns, (uint64_t)time_ns(CLOCK_THREAD_CPUTIME_ID));
}

uint64_t cost_estimate_ns(double step_ticks)
{
    if (step_ticks == 0)
        return 0;
    const double ticks = step_ticks * (double)PUBLISHED(max_steps) +
                         (double)(PUBLISHED(max_recorder_ticks) + PUBLISHED(max_sample_ticks));
    return (uint64_t)(ticks * NS_PER_S / (double)clock_ticks_in(NS_PER_S)) + PUBLISHED(helper_ns);
}
