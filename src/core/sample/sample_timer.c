#include "core/sample/sample_timer.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "core/process/state.h"
#include "core/sample/sample_signal.h"
#include "util/timing.h"

#define FIRST_SAMPLE_NS (100 * NS_PER_US) /* So that short-lived threads get one too. */
#define HELD_TICKS 23                     /* A prime, to keep out of step with other timers. */
#define MISSED_PERIODS 5
#define MAX_SLEEP_CPU_NS (20 * NS_PER_MS)

/* The system calls are made directly. Before 2.34, glibc frees a timer's memory when it is deleted,
 * which another thread may do during a pause. The kernel does not use a number twice. */

static struct sample_timer *timers;
static THREAD_LOCAL struct sample_timer *own_timer;
static int64_t tick_ns;

/* The kernel's encoding, as in pthread_getcpuclockid. */
clockid_t cpu_clock_of(pid_t thread_id)
{
    return (clockid_t)(~(unsigned)thread_id << 3 | 6);
}

/* With zero it stops. Returns what was left. */
static int64_t set_next(const struct sample_timer *timer, int64_t in_ns)
{
    KEEP_ERRNO;
    const struct itimerspec times = {timespec_of(timer->period_ns), timespec_of(in_ns)};
    struct itimerspec before = {0};
    syscall(SYS_timer_settime, timer->id, 0, &times, &before);
    return before.it_value.tv_sec * NS_PER_S + before.it_value.tv_nsec;
}

int sample_timer_create(struct sample_timer *timer, pid_t thread_id, int64_t period_ns, void *value)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = SAMPLE_SIGNAL,
        .sigev_value.sival_ptr = value,
    };
    event._sigev_un._tid = thread_id;
    if (syscall(SYS_timer_create, cpu_clock_of(thread_id), &event, &timer->id) < 0)
        return -1;
    if (!timers)
        tick_ns = kernel_tick_ns();
    if (!timer->is_listed) {
        timer->is_listed = true;
        timer->next = timers;
        PUBLISH(timers, timer);
    }
    timer->value = value;
    timer->period_ns = period_ns;
    SHOW(timer->pause, 0);
    PUBLISH(timer->thread_id, thread_id);
    set_next(timer, FIRST_SAMPLE_NS);
    return 0;
}

void sample_timer_delete(struct sample_timer *timer)
{
    if (!timer->thread_id)
        return;
    if (timer->thread_id == system_thread_id())
        own_timer = NULL;
    PUBLISH(timer->thread_id, 0);
    syscall(SYS_timer_delete, timer->id);
}

void sample_timers_forget(void)
{
    timers = own_timer = NULL;
}

/* Another thread may have made it. */
static struct sample_timer *find_own(void)
{
    if (!own_timer && PUBLISHED(timers) && !this_thread.internal) {
        const pid_t thread_id = system_thread_id();
        struct sample_timer *timer = PUBLISHED(timers);
        while (timer && PUBLISHED(timer->thread_id) != thread_id)
            timer = timer->next;
        own_timer = timer;
    }
    return own_timer && PUBLISHED(own_timer->thread_id) ? own_timer : NULL;
}

struct timer_pause sample_timer_pause(void)
{
    struct sample_timer *timer = find_own();
    if (!timer)
        return (struct timer_pause){0};
    SHOW(timer->pause, ++timer->pauses);
    const int64_t left_ns = set_next(timer, 0);
    return (struct timer_pause){timer, left_ns, time_ns(CLOCK_THREAD_CPUTIME_ID)};
}

/* Older kernels skip a period that had run out before its tick came. Where every tick is to give a
 * sample, the next one does. */
void sample_timer_resume(struct timer_pause pause)
{
    if (!pause.timer || pause.timer != own_timer)
        return;
    const bool is_due = !pause.left_ns || pause.timer->period_ns <= tick_ns;
    set_next(pause.timer, is_due && pause.left_ns <= tick_ns ? 1 : pause.left_ns);
    SHOW(pause.timer->pause, 0);
}

void sample_timer_check(struct sample_timer *timer)
{
    const uint64_t pause = SHOWN(timer->pause);
    const int64_t cpu_ns = pause ? time_ns(cpu_clock_of(timer->thread_id)) : 0;
    if (pause != timer->pause_seen) {
        timer->pause_seen = pause;
        timer->cpu_seen_ns = cpu_ns;
    } else if (cpu_ns - timer->cpu_seen_ns > MAX_SLEEP_CPU_NS) {
        SHOW(timer->pause, 0);
        set_next(timer, 1);
    }
}

bool sample_timer_is_overdue(const struct sample_timer *timer, int64_t unsampled_ns)
{
    return unsampled_ns > MISSED_PERIODS * MAX(timer->period_ns, tick_ns);
}

void sample_timer_hold_back(const struct sample_timer *timer)
{
    if (timer->period_ns < HELD_TICKS * tick_ns)
        set_next(timer, HELD_TICKS * tick_ns - tick_ns / 2);
}
