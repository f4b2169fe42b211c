#include "core/sample/sampler.h"

#include <sys/time.h>

#include "core/loader/checker.h"
#include "core/process/clock.h"
#include "core/process/task_status.h"
#include "core/record/cost.h"
#include "core/record/threads.h"
#include "core/sample/sample_log.h"
#include "core/sample/sample_taker.h"
#include "core/sample/signal_stack.h"
#include "core/sample/stolen_time.h"
#include "core/sample/thread_hook.h"
#include "core/sample/watcher.h"
#include "core/stream/stream.h"

#define MIN_MISSED_NS (20 * NS_PER_MS)
#define NO_NUMBER UINT32_MAX /* Of an OpenMP worker, until sampler_take_over. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sampled_thread *threads;
static pthread_key_t exit_key;
static bool wanted;
static bool silenced;         /* The application has taken the signal, so there are no timers. */
static uint64_t period;       /* Zero until the start. */
static uint64_t signal_ticks; /* To enter and leave the handler. */
static struct sample working;

static uint64_t cpu_time_of(const struct sampled_thread *thread)
{
    return (uint64_t)time_ns(cpu_clock_of(thread->thread_id));
}

static void log_working(struct sampled_thread *thread)
{
    uint64_t reading = MAX(working.cpu_ns, thread->cpu_ns);
    working.thread = thread->number;
    working.cpu_ns = reading - thread->cpu_ns;
    thread->cpu_ns = reading;
    sample_log_add(&working);
}

static void log_boundary(struct sampled_thread *thread, enum sample_kind kind)
{
    working.kind = kind;
    working.call = working.depth = working.file = working.action = 0;
    working.ticks = clock_ticks();
    working.cpu_ns = cpu_time_of(thread);
    log_working(thread);
}

static void arm(struct sampled_thread *thread)
{
    thread->reading_ns = thread->cpu_ns = cpu_time_of(thread);
    thread->sleeps_ns = thread->missed_ns = 0;
    if (!silenced &&
        sample_timer_create(&thread->timer, thread->thread_id, (int64_t)period, thread) < 0)
        return;
    thread->armed = true;
    thread->queued_ns = task_queued_ns(thread->thread_id);
    thread->first_cpu_ns = thread->cpu_ns;
    log_boundary(thread, SAMPLE_START);
}

/* The watcher may be late with a sample of the thread that had this place before. */
static void log_blocked(const struct sampled_thread *thread)
{
    const bool is_its_own = working.thread == (uint64_t)thread->thread_id;
    working.thread = thread->number;
    if (is_its_own)
        sample_log_add(&working);
}

/* Logs the two rings' samples in order. Unless it is to take `all`, those wait that the watcher may
 * yet have an earlier one for. */
static void drain(struct sampled_thread *thread, bool all)
{
    for (;;) {
        const uint64_t running_ticks = sample_ring_next_ticks(&thread->ring);
        const uint64_t open_ticks = all ? 0 : PUBLISHED(thread->watch.open_ticks);
        if (sample_ring_next_ticks(&thread->watch.ring) < running_ticks) {
            sample_ring_take(&thread->watch.ring, &working);
            log_blocked(thread);
        } else if (running_ticks <= (open_ticks ? open_ticks : UINT64_MAX - 1)) {
            sample_ring_take(&thread->ring, &working);
            log_working(thread);
        } else {
            return;
        }
    }
}

/* A program may well spend a moment in a function of the library that is not MPI's. */
static void report_missed_calls(const struct sampled_thread *thread)
{
    const uint64_t missed_ns = SHOWN(thread->missed_ns);
    if (missed_ns > MIN_MISSED_NS + (thread->cpu_ns - thread->first_cpu_ns) / 100)
        stream_put_record(&missed_layout, &(struct missed_record){thread->number, missed_ns});
}

static void disarm(struct sampled_thread *thread)
{
    if (thread->armed) {
        sample_timer_delete(&thread->timer);
        drain(thread, true);
        cost_note(COST_SAMPLE_TICKS,
                  SHOWN(thread->handler_ticks) + SHOWN(thread->signals) * signal_ticks);
        log_boundary(thread, SAMPLE_STOP);
        report_missed_calls(thread);
        const uint64_t queued_ns = task_queued_ns(thread->thread_id);
        if (queued_ns > thread->queued_ns + period)
            stream_put_record(&queueing_layout, &(struct queueing_record){
                                                    thread->number, queued_ns - thread->queued_ns});
    }
    thread->armed = false;
}

static void release(struct sampled_thread *thread)
{
    disarm(thread);
    PUBLISH(thread->thread_id, 0);
}

/* With zero, finds one that is not in use. */
static struct sampled_thread *find(pid_t thread_id)
{
    for (struct sampled_thread *thread = threads; thread; thread = thread->next)
        if (thread->thread_id == thread_id)
            return thread;
    return NULL;
}

/* A thread that begins need not call the allocator. */
static struct sampled_thread *add(pid_t thread_id, uint32_t number, bool foreign)
{
    struct sampled_thread *thread = find(0);
    if (!thread) {
        if (!(thread = stack_map(sizeof *thread)))
            return NULL;
        thread->ring = (struct sample_ring){thread->ring_words, RING_WORDS};
        thread->watch.ring = (struct sample_ring){thread->watch_ring_words, WATCH_RING_WORDS};
        thread->next = threads;
        PUBLISH(threads, thread);
    }
    thread->number = number;
    thread->foreign = foreign;
    thread->ring.written = thread->ring.taken = thread->signals = thread->handler_ticks = 0;
    thread->usage = (struct rusage){0};
    PUBLISH(thread->python_thread, 0);
    PUBLISH(thread->state, foreign ? NULL : &this_thread);
    PUBLISH(thread->thread_id, thread_id);
    if (period && number != NO_NUMBER)
        arm(thread);
    return thread;
}

static void remove_self(void *unused)
{
    (void)unused;
    if (!PUBLISHED(wanted))
        return;
    SHIELD;
    HOLD(&lock);
    struct sampled_thread *thread = find(system_thread_id());
    if (thread)
        release(thread);
}

static void add_self(void)
{
    SHIELD;
    HOLD(&lock);
    if (!wanted || find(system_thread_id()))
        return;
    const uint32_t number = this_thread.sync_call ? NO_NUMBER : thread_number();
    pthread_setspecific(exit_key, add(system_thread_id(), number, false));
}

void sampler_take_over(uint32_t number)
{
    if (!PUBLISHED(wanted))
        return;
    add_self();
    SHIELD;
    HOLD(&lock);
    struct sampled_thread *self = find(system_thread_id());
    if (!self || !period || (self->armed && self->number == number))
        return;
    for (struct sampled_thread *thread = threads; thread; thread = thread->next)
        if (thread == self || thread->number == number)
            disarm(thread);
    self->number = number;
    self->ring.taken = PUBLISHED(self->ring.written);
    arm(self);
}

static void add_new_thread(void)
{
    if (PUBLISHED(wanted) && !threads_are_too_many())
        add_self();
}

static void add_foreign(pid_t thread_id)
{
    if (!find(thread_id))
        add(thread_id, thread_number_reserve(thread_id), true);
}

void sampler_prepare(void)
{
    if (checker_name() || pthread_key_create(&exit_key, remove_self) != 0)
        return;
    PUBLISH(wanted, true);
    thread_hook_announce_to(add_new_thread);
    signal_stack_provide();
    add_self();
    HOLD(&lock);
    SCOPED(table) all = threads_of_process();
    TABLE_EACH (const uint64_t, id, &all)
        add_foreign((pid_t)*id);
}

static bool is_running(int timer)
{
    struct itimerval times;
    return getitimer(timer, &times) == 0 && timerisset(&times.it_interval);
}

/* MPI's threads and ours block a profiling signal, so it can go astray only among the program's. */
static void look_for_other_timer(void)
{
    sample_taker_mind_other_timer((is_running(ITIMER_PROF) || is_running(ITIMER_VIRTUAL)) &&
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
    look_for_other_timer();
    period = period_ns;
    stolen_time_start();
    signal_ticks = sample_signal_cost_ticks();
    bool any_armed = false;
    for (struct sampled_thread *thread = threads; thread; thread = thread->next) {
        if (thread->thread_id)
            arm(thread);
        any_armed |= thread->armed;
    }
    if (!any_armed)
        return error_set_errno(error, "cannot create a CPU-time timer");
    struct sampled_thread *own = find(system_thread_id());
    if (own)
        sample_taker_introduce(own);
    watcher_start(&threads, (int64_t)period);
    return 0;
}

static void silence(void)
{
    silenced = true;
    for (struct sampled_thread *thread = threads; thread; thread = thread->next)
        sample_timer_delete(&thread->timer);
    stream_put_note("sampling stopped when the program took over the C library's own signal.");
}

/* Only a thread that is unknown twice in a row is added, so none that is just beginning or ending.
 */
static void look_for_foreign_threads(void)
{
    static struct table unknown = TABLE_OF(uint64_t, 1);
    unsigned known = 0;
    for (const struct sampled_thread *thread = threads; thread; thread = thread->next)
        known += thread->thread_id != 0;
    if (application_threads() <= known || threads_are_too_many())
        return;
    SCOPED(table) unknown_before = unknown;
    SCOPED(table) all = threads_of_process();
    unknown = TABLE_OF(uint64_t, 1);
    TABLE_EACH (const uint64_t, id, &all) {
        if (find((pid_t)*id) || !is_application_thread((pid_t)*id))
            continue;
        if (table_find(&unknown_before, id))
            add_foreign((pid_t)*id);
        else
            table_get(&unknown, id);
    }
}

void sampler_collect(bool write)
{
    HOLD(&lock);
    if (period && !silenced && !sample_signal_is_ours())
        silence();
    if (period)
        look_for_other_timer();
    for (struct sampled_thread *thread = threads; thread; thread = thread->next) {
        if (thread->armed && thread->foreign && !cpu_time_of(thread))
            release(thread);
        else if (thread->armed)
            drain(thread, false);
        if (thread->timer.thread_id)
            sample_timer_check(&thread->timer);
    }
    if (period && wanted)
        look_for_foreign_threads();
    if (write)
        sample_log_flush(false);
}

uint32_t sampler_preview(struct buffer *waiting, struct buffer *stops)
{
    HOLD(&lock);
    for (const struct sampled_thread *thread = threads; thread; thread = thread->next) {
        const uint64_t cpu_ns = thread->armed ? cpu_time_of(thread) : 0;
        if (cpu_ns)
            sample_write(stops, &(struct sample){.thread = thread->number,
                                                 .kind = SAMPLE_STOP,
                                                 .ticks = clock_ticks(),
                                                 .cpu_ns = cpu_ns - MIN(thread->cpu_ns, cpu_ns)});
    }
    return sample_log_copy_waiting(waiting);
}

void sampler_stop(void)
{
    watcher_stop();
    HOLD(&lock);
    PUBLISH(wanted, false);
    for (struct sampled_thread *thread = threads; thread; thread = thread->next)
        release(thread);
    stolen_time_stop();
    sample_log_flush(true);
}

void sampler_forget(void)
{
    wanted = false;
    sample_timers_forget();
    watcher_forget();
}
