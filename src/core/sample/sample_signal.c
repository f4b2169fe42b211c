#include "core/sample/sample_signal.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "core/process/clock.h"
#include "core/process/machine.h"

/* The kernel's struct sigaction, which is not glibc's. */
struct action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct action of_glibc;
static sample_handler *of_sampler;

static bool exchange_action(const struct action *wanted, struct action *before)
{
    return syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, wanted, before, sizeof before->mask) == 0;
}

#ifdef __SANITIZE_THREAD__
/* Its runtime does not know of this handler, and cannot be entered twice. So the handler has no
 * instrumentation, and nor has what is inlined into it. */
static struct loaded_object sanitizer;
#endif

__attribute__((no_sanitize_thread)) static void handle(int signal, siginfo_t *info, void *context)
{
#ifdef __SANITIZE_THREAD__
    if (info->si_code == SI_TIMER && loaded_holds(&sanitizer, interrupted_address(context)))
        return;
#endif
    if (info->si_code == SI_TIMER)
        of_sampler(info->si_value.sival_ptr, context);
    else
        of_glibc.handler(signal, info, context);
}

bool sample_signal_claim(sample_handler *handler)
{
    if (!exchange_action(NULL, &of_glibc) || !(of_glibc.flags & SA_SIGINFO))
        return false;
#ifdef __SANITIZE_THREAD__
    loaded_find((uintptr_t)__tsan_acquire, &sanitizer);
#endif
    of_sampler = handler;
    const struct action action = {handle, of_glibc.flags | SA_RESTART | SA_ONSTACK,
                                  of_glibc.restorer, UINT64_MAX};
    return exchange_action(&action, NULL);
}

bool sample_signal_is_ours(void)
{
    struct action now;
    return exchange_action(NULL, &now) && now.handler == handle;
}

/* glibc's handler ignores a signal that is queued like this. */
uint64_t sample_signal_cost_ticks(void)
{
    enum {
        TRIALS = 3
    };
    const siginfo_t info = {.si_signo = SAMPLE_SIGNAL, .si_code = SI_QUEUE};
    const pid_t process = getpid();
    const pid_t thread = system_thread_id();
    uint64_t min_ticks = UINT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint64_t start_ticks = clock_ticks();
        syscall(SYS_rt_tgsigqueueinfo, process, thread, SAMPLE_SIGNAL, &info);
        const uint64_t ticks = clock_ticks() - start_ticks;
        min_ticks = MIN(min_ticks, ticks);
    }
    return min_ticks;
}
