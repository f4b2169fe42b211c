#include "core/record/cost.h"

#include <stdlib.h>

#include "core/record/call.h"

#define TRIAL_CALLS 128
#define TRIALS 8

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

/* A wrapper's steps around nothing. */
static __attribute__((noinline)) void record_trial_call(struct recorder *recorder)
{
    struct call call = {.recorder = recorder};
    call_start(&call);
    call_stop(&call, 0);
    call_record_own(&call, EVENT_CALL, 0, 0);
}

/* Into a recorder that is thrown away. The quickest trial is one that nothing interrupted. */
static double ticks_per_step(void)
{
    _Static_assert(TRIALS * TRIAL_CALLS < CHUNK_ROWS, "its chunk must not close");
    struct recorder *recorder = calloc(1, sizeof *recorder);
    struct live_slot *slot = calloc(1, sizeof *slot);
    uint64_t min_ticks = 0;
    for (int trial = 0; recorder && slot && trial < TRIALS; trial++) {
        recorder->slot = slot;
        recorder->row_limit = CHUNK_ROWS;
        const uint64_t start_ticks = clock_ticks();
        for (int i = 0; i < TRIAL_CALLS; i++)
            record_trial_call(recorder);
        const uint64_t ticks = clock_ticks() - start_ticks;
        min_ticks = trial ? MIN(min_ticks, ticks) : ticks;
    }
    free(slot);
    free(recorder);
    return (double)min_ticks / TRIAL_CALLS;
}

uint64_t cost_estimate_ns(void)
{
    const double step_ticks = ticks_per_step();
    if (step_ticks == 0)
        return 0;
    const double ticks = step_ticks * (double)PUBLISHED(max_steps) +
                         (double)(PUBLISHED(max_recorder_ticks) + PUBLISHED(max_sample_ticks));
    return (uint64_t)(ticks * NS_PER_S / (double)clock_ticks_in(NS_PER_S)) + PUBLISHED(helper_ns);
}
