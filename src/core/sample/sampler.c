#include "core/sample/sampler.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/process/clock.h"
#include "core/process/task_status.h"
#include "core/record/cost.h"
#include "core/record/stream.h"
#include "core/sample/sample_log.h"
#include "core/sample/sample_taker.h"
#include "trace/live.h"
#include "util/array.h"
#include "util/files.h"

/* What the sampler keeps about a thread, apart from what the handler uses. */
struct subject {
    struct sampled_thread *sampled;
    uint32_t number;
    bool armed;
    bool foreign; /* It was there before us, and will not say when it ends. */
    timer_t timer;
    uint64_t cpu_ns;    /* At its latest sample. */
    uint64_t queued_ns; /* When its timer was made. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct array subjects = ARRAY_OF(struct subject);
static pthread_key_t exit_key;
static bool wanted;
static bool silenced; /* The application has taken the signal, so the timers stand still. */
static int timer_signal;
static uint64_t period;       /* Zero until the start. */
static uint64_t signal_ticks; /* To enter and leave the handler. */
static struct sample working;

/* The kernel's encoding, as in pthread_getcpuclockid. */
static clockid_t cpu_clock_of(pid_t thread_id)
{
    return (clockid_t)(~(unsigned)thread_id << 3 | 6);
}

static uint64_t cpu_time_of(const struct subject *subject)
{
    return (uint64_t)time_ns(cpu_clock_of(subject->sampled->thread_id));
}

static void log_working(struct subject *subject)
{
    uint64_t reading = GREATER(working.cpu_ns, subject->cpu_ns);
    working.thread = subject->number;
    working.cpu_ns = reading - subject->cpu_ns;
    subject->cpu_ns = reading;
    sample_log_add(&working);
}

static void log_boundary(struct subject *subject, enum sample_kind kind)
{
    working.kind = kind;
    working.call = working.depth = 0;
    working.ticks = clock_ticks();
    working.cpu_ns = cpu_time_of(subject);
    log_working(subject);
}

static bool blocks_signal(pid_t thread_id)
{
    return task_status_read(thread_id).blocked_signals >> (timer_signal - 1) & 1;
}

/* Zero where the kernel does not count it. */
static uint64_t queued_time_of(const struct subject *subject)
{
    char path[64];
    char numbers[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", subject->sampled->thread_id);
    const char *second = strchr(file_read_start(path, numbers, sizeof numbers), ' ');
    return second ? strtoull(second, NULL, 10) : 0;
}

static void arm(struct subject *subject)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = timer_signal,
        .sigev_value.sival_ptr = subject->sampled,
    };
    event._sigev_un._tid = subject->sampled->thread_id;
    if (timer_create(cpu_clock_of(subject->sampled->thread_id), &event, &subject->timer) < 0)
        return;
    subject->armed = true;
    subject->queued_ns = queued_time_of(subject);
    subject->cpu_ns = cpu_time_of(subject);
    log_boundary(subject, SAMPLE_START);
    /* The first sample comes early, so that short-lived threads get one too. */
    struct itimerspec times = {.it_interval = timespec_of((int64_t)period),
                               .it_value = timespec_of(100 * NS_PER_US)};
    if (!silenced && !(subject->foreign && blocks_signal(subject->sampled->thread_id)))
        timer_settime(subject->timer, 0, &times, NULL);
}

static void drain(struct subject *subject)
{
    while (sample_take(subject->sampled, &working))
        log_working(subject);
}

static void release(struct subject *subject)
{
    if (subject->armed) {
        timer_delete(subject->timer);
        drain(subject);
        cost_of_samples(SHOWN(subject->sampled->handler_ticks) +
                        SHOWN(subject->sampled->signals) * signal_ticks);
        log_boundary(subject, SAMPLE_STOP);
        const uint64_t queued_ns = queued_time_of(subject);
        if (queued_ns > subject->queued_ns + period)
            stream_put_record(
                &queueing_layout,
                &(struct queueing_record){subject->number, queued_ns - subject->queued_ns});
    }
    subject->armed = false;
    PUBLISH(subject->sampled->thread_id, 0);
}

/* With zero, finds one that is not in use. */
static struct subject *find(pid_t thread_id)
{
    ARRAY_EACH (struct subject, subject, &subjects)
        if (subject->sampled->thread_id == thread_id)
            return subject;
    return NULL;
}

static struct subject *add(pid_t thread_id, uint32_t number, bool foreign)
{
    struct subject *subject = find(0);
    if (!subject) {
        struct sampled_thread *memory = sampled_thread_create();
        if (!memory)
            return NULL;
        subject = array_push(&subjects, &(struct subject){.sampled = memory});
        if (!subject)
            return NULL;
    }
    subject->number = number;
    subject->foreign = foreign;
    subject->sampled->written = subject->sampled->taken = 0;
    subject->sampled->signals = subject->sampled->handler_ticks = 0;
    PUBLISH(subject->sampled->thread_id, thread_id);
    return subject;
}

static void remove_self(void *sampled)
{
    if (!sampler_wants_threads())
        return;
    SHIELD;
    HOLD(&lock);
    struct subject *subject = find(system_thread_id());
    if (subject)
        release(subject);
    /* Only now, since a sample would put it back, and the next thread gets the same stack. */
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == ((struct sampled_thread *)sampled)->stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static bool try_signal(int candidate)
{
    struct sigaction old;
    struct sigaction action = {
        .sa_sigaction = sample_taker_handle,
        .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
    };
    sigfillset(&action.sa_mask);
    return sigaction(candidate, NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
           sigaction(candidate, &action, NULL) == 0;
}

/* SIGPROF belongs to the application. These two are ignored by default, so a program that resets
 * every handler comes to no harm. */
static int claim_signal(void)
{
    if (try_signal(SIGURG))
        return SIGURG;
    return try_signal(SIGWINCH) ? SIGWINCH : 0;
}

static bool still_has_signal(void)
{
    struct sigaction now;
    return sigaction(timer_signal, NULL, &now) == 0 && now.sa_sigaction == sample_taker_handle;
}

/* A thread that waits for any signal, with all of them blocked, must not find ours among them. */
static void unblock_signal(void)
{
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, timer_signal);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

void sampler_add_self(void)
{
    SHIELD;
    HOLD(&lock);
    pid_t thread_id = system_thread_id();
    struct subject *subject =
        wanted && !find(thread_id) ? add(thread_id, thread_number(), false) : NULL;
    if (!subject)
        return;
    pthread_setspecific(exit_key, subject->sampled);
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = subject->sampled->stack, .ss_size = HANDLER_STACK_BYTES},
                    NULL);
    unblock_signal();
    if (period)
        arm(subject);
}

void sampler_prepare(void)
{
    timer_signal = claim_signal();
    if (!timer_signal || pthread_key_create(&exit_key, remove_self) != 0)
        return;
    PUBLISH(wanted, true);
    sampler_add_self();
    HOLD(&lock);
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        pid_t thread_id = (pid_t)strtol(task->d_name, NULL, 10);
        if (thread_id > 0 && !find(thread_id))
            add(thread_id, thread_number_reserve(thread_id), true);
    }
    if (tasks)
        closedir(tasks);
}

bool sampler_wants_threads(void)
{
    return PUBLISHED(wanted);
}

const sigset_t *sampler_keep_out(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !sampler_wants_threads() || !still_has_signal())
        return mask;
    *copy = *mask;
    sigaddset(copy, timer_signal);
    return copy;
}

/* The handler ignores a signal that no timer sent. One that this thread blocks would stay pending.
 */
static uint64_t time_a_signal(void)
{
    enum {
        TRIALS = 3
    };
    sigset_t blocked;
    if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || sigismember(&blocked, timer_signal))
        return 0;
    uint64_t least_ticks = UINT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint64_t start_ticks = clock_ticks();
        raise(timer_signal);
        const uint64_t ticks = clock_ticks() - start_ticks;
        least_ticks = LESSER(least_ticks, ticks);
    }
    return least_ticks;
}

int sampler_start(uint64_t period_ns, struct error *error)
{
    HOLD(&lock);
    sample_taker_prepare();
    if (!wanted || !still_has_signal())
        return error_set(error, "the program uses the signals that the sampler could");
    period = period_ns;
    signal_ticks = time_a_signal();
    bool any_armed = false;
    ARRAY_EACH (struct subject, subject, &subjects) {
        if (subject->sampled->thread_id)
            arm(subject);
        any_armed |= subject->armed;
    }
    return any_armed ? 0 : error_set_errno(error, "cannot create a CPU-time timer");
}

static void silence(void)
{
    silenced = true;
    ARRAY_EACH (struct subject, subject, &subjects)
        if (subject->armed)
            timer_settime(subject->timer, 0, &(struct itimerspec){0}, NULL);
    stream_put_note("sampling stopped when the program set a handler of its own for the signal.");
}

void sampler_collect(bool write)
{
    HOLD(&lock);
    if (period && !silenced && !still_has_signal())
        silence();
    ARRAY_EACH (struct subject, subject, &subjects) {
        if (subject->armed && subject->foreign && !cpu_time_of(subject))
            release(subject);
        else if (subject->armed)
            drain(subject);
    }
    if (write)
        sample_log_flush(false);
}

uint32_t sampler_preview(struct buffer *waiting, struct buffer *stops)
{
    HOLD(&lock);
    ARRAY_EACH (const struct subject, subject, &subjects) {
        const uint64_t cpu_ns = subject->armed ? cpu_time_of(subject) : 0;
        if (cpu_ns)
            sample_write(stops,
                         &(struct sample){.thread = subject->number,
                                          .kind = SAMPLE_STOP,
                                          .ticks = clock_ticks(),
                                          .cpu_ns = cpu_ns - LESSER(subject->cpu_ns, cpu_ns)});
    }
    return sample_log_copy_waiting(waiting);
}

void sampler_stop(void)
{
    HOLD(&lock);
    PUBLISH(wanted, false);
    ARRAY_EACH (struct subject, subject, &subjects)
        release(subject);
    sample_log_flush(true);
}

void sampler_forget(void)
{
    wanted = false;
}
