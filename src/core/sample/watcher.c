#include "core/sample/watcher.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "core/modules/modules.h"
#include "core/process/clock.h"
#include "core/process/task_status.h"
#include "core/record/cost.h"
#include "core/record/recorder.h"
#include "core/sample/system_calls.h"
#include "core/sample/thread_hook.h"
#include "core/unwind/frame_walk.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/text.h"

#define MIN_INTERVAL_NS NS_PER_MS
#define SILENT_PERIODS 2
#define CALM_PERIODS 8       /* Between two looks at threads that have not blocked for a while. */
#define CALMING_DIVISOR 8    /* An interval is this part of the time since one last did. */
#define MAX_COST_DIVISOR 200 /* Of one core. */
#define COST_MEMORY_LOOKS 8
#define HELPERS_PER_LOOK 4
#define MIN_LAG_NS (50 * NS_PER_US)
#define MAX_OWN_LAG_NS (200 * NS_PER_US)
#define MAX_PIECE_NS (250 * NS_PER_MS)
#define NO_SYSTEM_CALL (-1)

/* Older headers lack SYS_close_range and CLOSE_RANGE_UNSHARE. */
#define CLOSE_RANGE_NUMBER 436
#define UNSHARE_FIRST 2U

static pthread_t watcher;
static bool is_started;
static int stopping;
static struct sampled_thread *const *watched;
static int64_t eager_ns, calm_ns; /* The shortest interval and the longest. */
static uint64_t silent_ticks;     /* A thread that runs gets a signal within this time. */
static int64_t latest_block_ns;
static int64_t own_lag_ns; /* What the latest look may have taken from a thread on the same core. */
static unsigned helpers_met, helpers_met_before; /* In this look, and in the last. */

/* Where the kernel says that a thread is blocked. */
struct block_site {
    struct sampled_thread *thread;
    long number;
    uint64_t arguments[6];
    struct machine_frame frame;
};

enum whereabouts {
    IN_PROGRAM,
    IN_CALL,   /* One that is recorded. */
    IN_HELPER, /* It has never recorded anything, and is idle unless it waits for a file. */
};

static struct sample fresh;

static struct reading read_clocks(pid_t thread_id)
{
    const int64_t cpu_ns = time_ns(cpu_clock_of(thread_id));
    return (struct reading){monotonic_ns(), cpu_ns};
}

static int64_t off_cpu_ns(struct reading from, struct reading to)
{
    return (to.ns - from.ns) - (to.cpu_ns - from.cpu_ns);
}

static bool has_stood_still(const struct watch *watch, struct reading since)
{
    return time_ns(cpu_clock_of(watch->thread_id)) == since.cpu_ns;
}

/* False for a thread that runs, or waits for a core. */
static bool read_block_site(pid_t thread_id, struct block_site *site)
{
    char path[64];
    char text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread_id);
    char *next = NULL;
    site->number = strtol(file_read_start(path, text, sizeof text), &next, 10);
    for (size_t i = 0; site->number != NO_SYSTEM_CALL && i < COUNT_OF(site->arguments); i++)
        site->arguments[i] = strtoull(next, &next, 16);
    site->frame.stack = strtoull(next, &next, 16);
    site->frame.address = strtoull(next, &next, 16);
    return site->frame.address != 0;
}

/* The stand-ins for sleeps are left out, as they are from other samples. */
static void read_stack(void *argument)
{
    const struct block_site *site = argument;
    const size_t count = frame_walk_other(site->frame, fresh.frames, SAMPLE_MAX_FRAMES);
    size_t depth = 1;
    for (size_t i = 1; i < count; i++)
        if (!is_own_code(fresh.frames[i]))
            fresh.frames[depth++] = fresh.frames[i] - 1;
    fresh.depth = modules_locate_stack_of(PUBLISHED(site->thread->python_thread), fresh.frames,
                                          depth, SAMPLE_MAX_FRAMES);
}

static void describe_call(const struct block_site *site)
{
    fresh.kind = SAMPLE_BLOCKED;
    fresh.action = site->number == NO_SYSTEM_CALL ? ACTION_PAGE_FAULT : ACTION_NONE;
    fresh.file = 0;
    const struct system_call *call = system_call_numbered(site->number);
    if (call)
        system_call_describe(call, site->arguments, COUNT_OF(site->arguments), &fresh);
}

static enum whereabouts whereabouts_of(const struct sampled_thread *thread)
{
    struct thread_state state;
    struct open_wait wait;
    if (!read_carefully((uintptr_t)PUBLISHED(thread->state), &state, sizeof state) || state.frame ||
        state.sync_call || state.held_locks)
        return IN_CALL;
    if (!state.recorder)
        return IN_HELPER;
    return read_carefully((uintptr_t)&state.recorder->open_wait, &wait, sizeof wait) && !wait.call
               ? IN_PROGRAM
               : IN_CALL;
}

/* Of many helpers, each look takes a few by chance. */
static bool is_helpers_turn(struct reading now)
{
    helpers_met++;
    return hash_word(0, (uint64_t)now.ns) % MAX(helpers_met_before, 1) < HELPERS_PER_LOOK;
}

/* The tests come in the order of their cost. With SEEN_BLOCKED, `fresh` says where. */
static enum sighting sight(struct sampled_thread *thread, struct reading now)
{
    const struct watch *watch = &thread->watch;
    if (off_cpu_ns(watch->latest, now) < MIN_LAG_NS + own_lag_ns || !has_stood_still(watch, now))
        return SEEN_RUNNING;
    const enum whereabouts where = whereabouts_of(thread);
    if (!watch->is_wanted && (where == IN_CALL || (where == IN_HELPER && !is_helpers_turn(now))))
        return SEEN_IN_CALL;
    struct block_site site = {thread};
    if (!read_block_site(watch->thread_id, &site))
        return SEEN_RUNNING;
    if (where == IN_CALL)
        return SEEN_IN_CALL;
    describe_call(&site);
    if (where == IN_HELPER && !fresh.file)
        return SEEN_IN_CALL;
    loaded_hold(read_stack, &site);
    return SEEN_BLOCKED;
}

/* The time that the thread has slept and no sample has yet, as with CPU time. So short sleeps add
 * up to the truth, though few are seen. What lies long ago is more likely a hypervisor's. */
static int64_t take_sleep(struct watch *watch, struct reading now)
{
    const int64_t queued_ns = (int64_t)task_queued_ns(watch->thread_id);
    const double share =
        (double)(now.ns - watch->settled.ns) / (double)MAX(now.ns - watch->queued_at_ns, 1);
    const int64_t sleep_ns =
        off_cpu_ns(watch->settled, now) - (int64_t)(share * (double)(queued_ns - watch->queued_ns));
    const int64_t most_ns =
        watch->seen == SEEN_BLOCKED
            ? sleep_ns
            : off_cpu_ns(watch->latest, now) + 2 * MAX(calm_ns, now.ns - watch->latest.ns);
    watch->queued_ns = queued_ns;
    watch->queued_at_ns = now.ns;
    watch->settled = now;
    return MAX(MIN(sleep_ns, most_ns), 0);
}

static void put(struct watch *watch, int64_t ns)
{
    watch->sample.thread = (uint64_t)watch->thread_id;
    watch->sample.blocked_ns = (uint64_t)ns;
    if (ns > 0)
        sample_ring_put(&watch->ring, &watch->sample);
}

/* A long sleep makes fewer and fewer samples. */
static void stay_blocked(struct watch *watch, struct reading now, uint64_t ticks)
{
    const int64_t piece_ns = (now.ns - watch->blocked_since_ns) / CALMING_DIVISOR;
    watch->sample.ticks = ticks;
    if (now.ns - watch->settled.ns >= MIN(piece_ns, MAX_PIECE_NS))
        put(watch, take_sleep(watch, now));
    PUBLISH(watch->open_ticks, ticks);
}

/* The sleep between two looks goes to where they found the thread blocked, half to each if both
 * did.
 */
static void move_on(struct watch *watch, enum sighting seen, struct reading now, uint64_t ticks)
{
    const int sightings = (watch->seen != SEEN_RUNNING) + (seen != SEEN_RUNNING);
    int64_t each_ns = 0;
    if (watch->seen == SEEN_BLOCKED || seen == SEEN_BLOCKED) {
        const int64_t earlier_ns =
            watch->seen == SEEN_BLOCKED ? off_cpu_ns(watch->settled, watch->latest) : 0;
        const int64_t sleep_ns = take_sleep(watch, now);
        each_ns = MAX(sleep_ns - earlier_ns, 0) / sightings;
        if (watch->seen == SEEN_BLOCKED)
            put(watch, MIN(earlier_ns, sleep_ns) + each_ns);
    } else if (sightings) {
        watch->settled = now;
    }
    if (seen == SEEN_BLOCKED) {
        memcpy(&watch->sample, &fresh, sample_words(&fresh) * sizeof(uint64_t));
        watch->sample.ticks = ticks;
        put(watch, each_ns);
        watch->is_wanted = true;
        latest_block_ns = watch->blocked_since_ns = now.ns;
    }
    PUBLISH(watch->open_ticks, seen == SEEN_BLOCKED ? ticks : 0);
    watch->seen = seen;
}

static void begin_watch(struct watch *watch, pid_t thread_id, struct reading now)
{
    watch->thread_id = thread_id;
    watch->seen = SEEN_RUNNING;
    watch->is_wanted = thread_id == getpid();
    watch->latest = watch->settled = now;
    watch->queued_ns = watch->is_wanted ? (int64_t)task_queued_ns(thread_id) : 0;
    watch->queued_at_ns = watch->is_wanted ? now.ns : now.ns - now.cpu_ns;
}

/* Reading the clock of a thread that has a core charges it up to that moment. If a hypervisor has
 * stopped the core, the kernel learns that too late, and the stolen time stays the thread's own. */
static bool may_be_stopped(const struct sampled_thread *thread, uint64_t now_ticks)
{
    return thread->watch.seen == SEEN_RUNNING &&
           now_ticks > SHOWN(thread->signalled_ticks) + silent_ticks &&
           !read_block_site(thread->watch.thread_id, &(struct block_site){0});
}

/* A thread whose clock has not moved has not run, so what was read of it meanwhile is sound. */
static void look_at(struct sampled_thread *thread, bool is_last)
{
    struct watch *watch = &thread->watch;
    const pid_t thread_id = PUBLISHED(thread->thread_id);
    const uint64_t earlier_ticks = clock_ticks();
    if (thread_id && thread_id == watch->thread_id && may_be_stopped(thread, earlier_ticks)) {
        watch->latest.ns = monotonic_ns();
        return;
    }
    const struct reading now = thread_id ? read_clocks(thread_id) : (struct reading){0};
    if (!now.cpu_ns || thread_id != watch->thread_id) {
        PUBLISH(watch->open_ticks, 0);
        watch->thread_id = 0;
        if (now.cpu_ns)
            begin_watch(watch, thread_id, now);
        return;
    }
    const bool is_unmoved = now.cpu_ns == watch->latest.cpu_ns && !is_last;
    if (is_unmoved && watch->seen == SEEN_BLOCKED) {
        stay_blocked(watch, now, earlier_ticks);
    } else if (is_unmoved && watch->seen == SEEN_IN_CALL) {
        watch->settled = now;
    } else {
        const uint64_t ticks = clock_ticks();
        enum sighting seen = is_last ? SEEN_RUNNING : sight(thread, now);
        if (seen == SEEN_BLOCKED && !watch->open_ticks)
            __atomic_store_n(&watch->open_ticks, ticks, __ATOMIC_SEQ_CST);
        if (seen == SEEN_BLOCKED && !has_stood_still(watch, now))
            seen = SEEN_RUNNING;
        move_on(watch, seen, now, ticks);
    }
    watch->latest = now;
}

/* Leaves the program's table of descriptors for an empty one. What the watcher opens then neither
 * counts against the program's limit, nor takes a number that the program expects to get. */
static bool leave_descriptors(void)
{
    if (syscall(CLOSE_RANGE_NUMBER, 0, UINT_MAX, UNSHARE_FIRST) == 0)
        return true;
    char path[64];
    char status[1024];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", system_thread_id());
    if (access(path, R_OK) < 0 || unshare(CLONE_FILES) < 0)
        return false;
    close(0); /* To make room. */
    const uint64_t size =
        text_number_after(file_read_start(path, status, sizeof status), "FDSize:");
    for (uint64_t descriptor = 1; descriptor < size; descriptor++)
        close((int)descriptor);
    return size != 0;
}

/* The intervals vary, to stay out of step with the program. */
static void rest(int64_t cost_ns)
{
    const int64_t now_ns = monotonic_ns();
    const int64_t wanted_ns =
        MIN(MAX((now_ns - latest_block_ns) / CALMING_DIVISOR, eager_ns), calm_ns);
    const uint64_t mean_ns = (uint64_t)MAX(wanted_ns, cost_ns * MAX_COST_DIVISOR);
    const struct timespec time =
        timespec_of((int64_t)(mean_ns / 2 + hash_word(0, (uint64_t)now_ns) % mean_ns));
    syscall(SYS_futex, &stopping, FUTEX_WAIT_PRIVATE, 0, &time);
}

static void *watch_threads(void *unused)
{
    pthread_setname_np(pthread_self(), "mpiprof");
    if (!leave_descriptors())
        return unused;
    latest_block_ns = monotonic_ns();
    int64_t cpu_ns = time_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int64_t cost_ns = 0;;) {
        const bool is_last = PUBLISHED(stopping);
        for (struct sampled_thread *thread = PUBLISHED(*watched); thread; thread = thread->next)
            look_at(thread, is_last);
        helpers_met_before = helpers_met;
        helpers_met = 0;
        const int64_t before_ns = cpu_ns;
        cpu_ns = time_ns(CLOCK_THREAD_CPUTIME_ID);
        if (is_last)
            break;
        own_lag_ns = MIN(cpu_ns - before_ns, MAX_OWN_LAG_NS);
        cost_ns += (cpu_ns - before_ns - cost_ns) / COST_MEMORY_LOOKS;
        rest(cost_ns);
    }
    cost_note(COST_WATCHER_NS, (uint64_t)cpu_ns);
    return unused;
}

void watcher_start(struct sampled_thread *const *threads, int64_t period_ns)
{
    watched = threads;
    eager_ns = MAX(period_ns, MIN_INTERVAL_NS);
    calm_ns = CALM_PERIODS * eager_ns;
    silent_ticks = clock_ticks_in(SILENT_PERIODS * MAX(period_ns, kernel_tick_ns()));
    is_started = internal_thread_create(&watcher, watch_threads) == 0;
}

void watcher_stop(void)
{
    if (!__atomic_exchange_n(&is_started, false, __ATOMIC_ACQ_REL))
        return;
    PUBLISH(stopping, true);
    syscall(SYS_futex, &stopping, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(watcher, NULL);
    stopping = false;
}

void watcher_forget(void)
{
    is_started = false;
}
