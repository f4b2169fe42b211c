#include "core/sample/self_check.h"

#include <signal.h>

#include "core/process/state.h"
#include "core/sample/sampler.h"
#include "core/sample/unwinder.h"
#include "util/timing.h"

#define PATIENCE_NS (200 * NS_PER_MS) /* Of CPU time. The first sample is due at the next tick. */

static bool timer_fires(void)
{
    sigset_t pending;
    sigemptyset(&pending);
    const int64_t end_ns = time_ns(CLOCK_THREAD_CPUTIME_ID) + PATIENCE_NS;
    while (sigisemptyset(&pending) && time_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        sigpending(&pending);
    return !sigisemptyset(&pending);
}

EXPORT void mpiprof_own_check(uint64_t period_ns, struct error *timer, struct error *stacks)
{
    unwinder_load(stacks);
    sampler_prepare();
    sigset_t all; /* The handler has no stream to write to. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    if (sampler_start(period_ns, timer) == 0 && !timer_fires())
        error_set(timer, "CPU-time timers do not fire");
}
