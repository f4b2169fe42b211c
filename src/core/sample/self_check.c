#include "core/sample/self_check.h"

#include "core/process/state.h"
#include "core/sample/sample_signal.h"
#include "core/sample/sample_timer.h"
#include "core/sample/thread_hook.h"
#include "core/unwind/unwinder.h"
#include "util/timing.h"

#define PATIENCE_NS (200 * NS_PER_MS) /* Of CPU time. The first sample is due at the next tick. */

static void *do_nothing(void *unused)
{
    return unused;
}

static void note_signal(void *fired, void *context)
{
    (void)context;
    PUBLISH(*(bool *)fired, true);
}

static int try_timer(uint64_t period_ns, struct error *error)
{
    static struct sample_timer timer;
    static bool fired;
    pthread_t thread;
    if ((errno = internal_thread_create(&thread, do_nothing)))
        return error_set_errno(error, "cannot start a helper thread");
    pthread_join(thread, NULL);
    if (!sample_signal_claim(note_signal))
        return error_set(error, "the C library's own signal cannot be shared");
    if (sample_timer_create(&timer, system_thread_id(), (int64_t)period_ns, &fired) < 0)
        return error_set_errno(error, "cannot create a CPU-time timer");
    const int64_t end_ns = time_ns(CLOCK_THREAD_CPUTIME_ID) + PATIENCE_NS;
    while (!PUBLISHED(fired) && time_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
    }
    sample_timer_delete(&timer);
    return PUBLISHED(fired) ? 0 : error_set(error, "CPU-time timers do not fire");
}

EXPORT void mpiprof_own_check(uint64_t period_ns, struct error *timer, struct error *stacks)
{
    unwinder_load(stacks);
    try_timer(period_ns, timer);
}
