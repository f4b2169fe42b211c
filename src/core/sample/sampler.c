#include "core/sample/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "core/loader/checker.h"
#include "core/process/clock.h"
#include "core/record/cost.h"
#include "core/record/threads.h"
#include "core/sample/census.h"
#include "core/sample/sample_log.h"
#include "core/sample/sample_taker.h"
#include "core/sample/signal_stack.h"
#include "core/sample/stolen_time.h"
#include "core/sample/thread_hook.h"
#include "core/stream/stream.h"
#include "trace/live.h"
#include "util/array.h"
#include "util/files.h"

#define MIN_MISSED_NS (20 * NS_PER_MS)
#define USUAL_THREADS 512 /* So many need not call the allocator when they begin. */

/* What the sampler keeps about a thread, apart from what the handler uses. */
struct subject {
    struct sampled_thread *sampled;
    uint32_t number;
    bool armed;
    bool foreign;    /* It began without us, and will not say when it ends. */
    uint64_t cpu_ns; /* At its latest sample. */
    uint64_t first_cpu_ns;
    uint64_t queued_ns; /* When its timer was made. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct array subjects = ARRAY_OF(struct subject);
static pthread_key_t exit_key;
static bool wanted;
static bool silenced;         /* The application has taken the signal, so there are no timers. */
static uint64_t period;       /* Zero until the start. */
static uint64_t signal_ticks; /* To enter and leave the handler. */
static struct sample working;

static uint64_t cpu_time_of(const struct subject *subject)
{
    return (uint64_t)time_ns(cpu_clock_of(subject->sampled->thread_id));
}

static void log_working(struct subject *subject)
{
    uint64_t reading = MAX(working.cpu_ns, subject->cpu_ns);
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
    struct sampled_thread *sampled = subject->sampled;
    sampled->reading_ns = subject->cpu_ns = cpu_time_of(subject);
    sampled->sleeps_ns = sampled->missed_ns = 0;
    if (!silenced &&
        sample_timer_create(&sampled->timer, sampled->thread_id, (int64_t)period, sampled) < 0)
        return;
    subject->armed = true;
    subject->queued_ns = queued_time_of(subject);
    subject->first_cpu_ns = subject->cpu_ns;
    log_boundary(subject, SAMPLE_START);
}

static void disarm(struct subject *subject)
{
    if (subject->sampled->timer.thread_id)
        sample_timer_delete(&subject->sampled->timer);
}

static void drain(struct subject *subject)
{
    while (sample_take(subject->sampled, &working))
        log_working(subject);
}

/* A program may well spend a moment in a function of the library that is not MPI's. */
static void report_missed_calls(const struct subject *subject)
{
    const uint64_t missed_ns = SHOWN(subject->sampled->missed_ns);
    if (missed_ns > MIN_MISSED_NS + (subject->cpu_ns - subject->first_cpu_ns) / 100)
        stream_put_record(&missed_layout, &(struct missed_record){subject->number, missed_ns});
}

static void release(struct subject *subject)
{
    if (subject->armed) {
        disarm(subject);
        drain(subject);
        cost_of_samples(SHOWN(subject->sampled->handler_ticks) +
                        SHOWN(subject->sampled->signals) * signal_ticks);
        log_boundary(subject, SAMPLE_STOP);
        report_missed_calls(subject);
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

static void remove_self(void *unused)
{
    (void)unused;
    if (!sampler_wants_threads())
        return;
    SHIELD;
    HOLD(&lock);
    struct subject *subject = find(system_thread_id());
    if (subject)
        release(subject);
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
    if (period)
        arm(subject);
}

static void add_foreign(pid_t thread_id)
{
    struct subject *subject =
        find(thread_id) ? NULL : add(thread_id, thread_number_reserve(thread_id), true);
    if (subject && period)
        arm(subject);
}

void sampler_prepare(void)
{
    if (checker_name() || pthread_key_create(&exit_key, remove_self) != 0)
        return;
    PUBLISH(wanted, true);
    signal_stack_provide();
    sampler_add_self();
    HOLD(&lock);
    array_reserve(&subjects, USUAL_THREADS);
    census_visit_all(add_foreign);
}

bool sampler_wants_threads(void)
{
    return PUBLISHED(wanted);
}

static bool is_running(int timer)
{
    struct itimerval times;
    return getitimer(timer, &times) == 0 && timerisset(&times.it_interval);
}

/* MPI's threads and ours block a profiling signal, so it can go astray only among the program's. */
static void look_for_rival(void)
{
    sample_taker_mind_rival((is_running(ITIMER_PROF) || is_running(ITIMER_VIRTUAL)) &&
                            application_threads() != 1);
}

int sampler_start(uint64_t period_ns, void (*on_unknown_code)(void), struct error *error)
{
    HOLD(&lock);
    if (checker_name())
        return error_set(error, "the program runs under %s", checker_name());
    sample_taker_prepare(on_unknown_code);
    if (!wanted || !sample_signal_claim(sample_taker_handle))
        return error_set(error, "the C library's own signal cannot be shared");
    look_for_rival();
    period = period_ns;
    stolen_time_start();
    signal_ticks = sample_signal_cost_ticks();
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
        disarm(subject);
    stream_put_note("sampling stopped when the program took over the C library's own signal.");
}

static bool is_subject(pid_t thread_id)
{
    return find(thread_id);
}

static void look_for_strays(void)
{
    unsigned known = 0;
    ARRAY_EACH (const struct subject, subject, &subjects)
        known += subject->sampled->thread_id != 0;
    if (application_threads() > known && !threads_are_too_many())
        census_visit_strays(is_subject, add_foreign);
}

void sampler_collect(bool write)
{
    HOLD(&lock);
    if (period && !silenced && !sample_signal_is_ours())
        silence();
    if (period)
        look_for_rival();
    ARRAY_EACH (struct subject, subject, &subjects) {
        if (subject->armed && subject->foreign && !cpu_time_of(subject))
            release(subject);
        else if (subject->armed)
            drain(subject);
        if (subject->sampled->timer.thread_id)
            sample_timer_check(&subject->sampled->timer);
    }
    if (period && wanted)
        look_for_strays();
    if (write)
        sample_log_flush(false);
}

uint32_t sampler_preview(struct buffer *waiting, struct buffer *stops)
{
    HOLD(&lock);
    ARRAY_EACH (const struct subject, subject, &subjects) {
        const uint64_t cpu_ns = subject->armed ? cpu_time_of(subject) : 0;
        if (cpu_ns)
            sample_write(stops, &(struct sample){.thread = subject->number,
                                                 .kind = SAMPLE_STOP,
                                                 .ticks = clock_ticks(),
                                                 .cpu_ns = cpu_ns - MIN(subject->cpu_ns, cpu_ns)});
    }
    return sample_log_copy_waiting(waiting);
}

void sampler_stop(void)
{
    HOLD(&lock);
    PUBLISH(wanted, false);
    ARRAY_EACH (struct subject, subject, &subjects)
        release(subject);
    stolen_time_stop();
    sample_log_flush(true);
}

void sampler_forget(void)
{
    wanted = false;
    sample_timers_forget();
}
