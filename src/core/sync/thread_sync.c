#include "core/sync/thread_sync.h"

#include "core/loader/loaded.h"
#include "core/stream/stream.h"
#include "core/sync/admission.h"
#include "core/sync/callers.h"
#include "util/libraries.h"

#define LONG_WAIT_NS (100 * NS_PER_US)
#define MAX_GAP_DIVISOR 8    /* Of a wait that goes on from the one before it. */
#define BEFORE_START_TICKS 1 /* The clock has not been chosen yet. */

bool program_has_threads;
static uint64_t first_ticks; /* Zero until the start, and if no events are stored. */
static uint64_t long_ticks;
static pthread_key_t exit_key;
static bool has_exit_key;

static THREAD_LOCAL struct {
    enum thread_call id;
    struct meeting *meeting;
} waiting;
static THREAD_LOCAL uint64_t barrier_exit_ticks;
static THREAD_LOCAL bool has_ended;

/* The latest waits of a thread without a recorder, as long as it did next to nothing between them.
 * If it gets one, they become one event, and so do not pass for work. */
static THREAD_LOCAL struct ended_wait {
    enum thread_call id; /* Zero for none. */
    uintptr_t return_address;
    uint64_t enter_ticks, exit_ticks;
    struct wake cause;
} missed;

void thread_sync_start(uint64_t start_ticks)
{
    callers_prepare();
    admission_prepare();
    long_ticks = clock_ticks_in(LONG_WAIT_NS);
    if (stream_takes_events())
        PUBLISH(first_ticks, start_ticks);
}

static bool is_active(void)
{
    return PUBLISHED(first_ticks) && is_recording();
}

static bool is_in_program(void)
{
    return !this_thread.internal && !this_thread.frame && !this_thread.starting &&
           !this_thread.finalizing && !this_thread.sync_call && !has_ended;
}

/* A pick-up takes the sleep before it for its own wait, and knows the true cause of that. */
static bool is_left_to_flows(enum thread_call id)
{
    return (id == CALL_THREAD_WAIT || id == CALL_THREAD_WAKE) && SHOWN(flows_are_marked);
}

static struct signature signature_at(struct recorder *recorder, enum thread_call id,
                                     uintptr_t return_address)
{
    return plain_sync_signature(id, return_address ? recorder_locate(recorder, return_address) : 0);
}

/* Adds an event that takes no time, for another thread to name as its cause. */
static struct wake add_cause(struct recorder *recorder, enum thread_call id,
                             uintptr_t return_address)
{
    const struct signature signature = signature_at(recorder, id, return_address);
    const struct wake wake = {recorder_next_event(recorder), clock_ticks()};
    recorder_add_slowly(recorder, signature, wake.ticks, 0);
    recorder_add_extras(recorder, 0, wake.ticks, wake.ticks);
    return wake;
}

/* A signal's handler may have made calls meanwhile. */
static void add_wait(struct recorder *recorder, const struct ended_wait *wait)
{
    const struct wake cause = wait->cause;
    uint64_t enter_ticks = MAX(wait->enter_ticks, first_ticks);
    if (event_index(recorder_next_event(recorder)))
        enter_ticks = MAX(enter_ticks, recorder_last_ticks(recorder));
    const uint64_t exit_ticks = MAX(wait->exit_ticks, enter_ticks);
    const uint64_t phase_ticks = MAX(MAX(barrier_exit_ticks, this_thread.born_ticks), first_ticks);
    const uint64_t values[SYNC_VALUES] = {
        [SYNC_CAUSE_EVENT] = cause.event,
        [SYNC_CAUSE_TICKS] = exit_ticks - cause.ticks,
        [SYNC_PHASE_TICKS] =
            wait->id == CALL_THREAD_BARRIER ? enter_ticks - MIN(phase_ticks, enter_ticks) : 0,
    };
    struct signature signature = signature_at(recorder, wait->id, wait->return_address);
    signature.flags |= cause.event < WAKER_LEFT_OUT ? FLAG_VALUES : 0;
    recorder_add_values(recorder, signature, enter_ticks, exit_ticks - enter_ticks, values,
                        SYNC_VALUES);
    recorder_add_extras(recorder, wait->return_address, enter_ticks, exit_ticks);
    if (cause.event == WAKER_LEFT_OUT && FIRST_TIME()) {
        SHIELD;
        stream_put_note("threads woke each other more than 2,000 times a second, so some of their "
                        "waits of under 0.5 ms were left out.");
    }
}

/* For a thread that may have one. It may yet get none. */
static struct recorder *own_recorder(void)
{
    if (!this_thread.recorder && admit_thread() && missed.id) {
        add_wait(this_thread.recorder, &missed);
        missed.id = 0;
    }
    return this_thread.recorder;
}

/* The recorder for an event of this call, or NULL. A thread's first look at its stack allocates, so
 * that comes last. */
static struct recorder *recorder_for(struct sync_call call)
{
    if (!is_in_program() || !is_programs_code(call.return_address) || !may_have_recorder() ||
        (call.is_signal_safe && !may_allocate_here()))
        return NULL;
    return own_recorder();
}

static void stop_waiting(void)
{
    struct meeting *meeting = __atomic_exchange_n(&waiting.meeting, NULL, __ATOMIC_RELAXED);
    if (meeting)
        meeting_leave(meeting);
    if (this_thread.recorder)
        SHOW(this_thread.recorder->open_wait.call, 0);
}

/* What is left under the thread's id must be its own, since ids are used again. */
static void end_life(void *unused)
{
    (void)unused;
    stop_waiting();
    if (is_active()) {
        const uintptr_t self = (uintptr_t)pthread_self();
        const bool ran_long = clock_ticks() - this_thread.born_ticks >= long_ticks;
        struct recorder *recorder =
            is_in_program() && (ran_long || this_thread.recorder) && may_have_recorder()
                ? own_recorder()
                : NULL;
        const struct wake wake = recorder ? add_cause(recorder, CALL_THREAD_END, 0)
                                          : (struct wake){WAKER_UNKNOWN, clock_ticks()};
        struct meeting *meeting = meeting_enter(self, wake.ticks);
        if (meeting) {
            meeting_write(meeting, self, WAKE_LATEST, wake);
            meeting_leave(meeting);
        }
    }
    has_ended = true;
}

/* Destructors run in the order of their keys, and this one must come before the recorder's. */
__attribute__((constructor)) static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, end_life) == 0;
}

struct creation thread_sync_create(uintptr_t function, uintptr_t return_address)
{
    if (!is_programs_code(function))
        return (struct creation){0};
    SHOW(program_has_threads, true);
    struct recorder *recorder =
        is_active() ? recorder_for((struct sync_call){0, return_address}) : NULL;
    const struct wake wake =
        recorder ? add_cause(recorder, CALL_THREAD_CREATE, return_address) : (struct wake){0};
    return (struct creation){true, wake.event, wake.ticks};
}

void thread_sync_begin_life(struct creation creation)
{
    this_thread.creation = creation;
    if (creation.is_plain && has_exit_key)
        pthread_setspecific(exit_key, &exit_key);
}

static uint64_t waited_until(const struct meeting *meeting, uint64_t now_ticks)
{
    const uint64_t since_ticks = meeting_since(meeting);
    return since_ticks && since_ticks < now_ticks ? now_ticks - since_ticks : 0;
}

/* The wakes that follow within 100 us need no events, since this one stands for them. */
void thread_wake(struct sync_call call)
{
    struct meeting *meeting = is_active() ? meeting_find(call.object) : NULL;
    if (!meeting || !meeting_since(meeting) || is_left_to_flows(CALL_THREAD_WAKE))
        return;
    struct wake wake = {WAKER_LEFT_OUT, clock_ticks()};
    const uint64_t waited_ticks = waited_until(meeting, wake.ticks);
    if (waited_ticks < long_ticks)
        return;
    KEEP_ERRNO;
    if (!is_programs_code(call.return_address)) {
        wake.event = WAKER_UNKNOWN;
    } else if (admit_event(PRICE_OF_WAKE, waited_ticks, wake.ticks)) {
        struct recorder *recorder = recorder_for(call);
        wake = recorder ? add_cause(recorder, CALL_THREAD_WAKE, call.return_address)
                        : (struct wake){WAKER_UNKNOWN, wake.ticks};
        meeting_restart(meeting, wake.ticks);
    }
    meeting_write(meeting, call.object, WAKE_LATEST, wake);
}

/* Nobody knows whether this arrival is the last, so any that another has long waited for is an
 * event. */
static void arrive(struct thread_wait *wait)
{
    const uint64_t waited_ticks = waited_until(wait->meeting, wait->enter_ticks);
    struct wake wake = {WAKER_UNKNOWN, wait->enter_ticks};
    struct recorder *recorder = NULL;
    if (waited_ticks >= long_ticks && !admit_event(PRICE_OF_WAKE, waited_ticks, wake.ticks))
        wake.event = WAKER_LEFT_OUT;
    else if (waited_ticks >= long_ticks)
        recorder = recorder_for(wait->call);
    if (recorder)
        wake = (struct wake){recorder_next_event(recorder), wait->enter_ticks = clock_ticks()};
    wait->is_promised = recorder != NULL;
    meeting_write(wait->meeting, wait->call.object, WAKE_LATEST, wake);
}

/* A pool's threads may begin to wait before MPI_Init, so they are followed from then on. */
struct thread_wait thread_wait_begin(enum thread_call id, struct sync_call call)
{
    const bool is_started = PUBLISHED(first_ticks);
    if (is_started != is_recording() || is_left_to_flows(id) || !is_in_program() ||
        !is_programs_code(call.return_address))
        return (struct thread_wait){0};
    KEEP_ERRNO;
    stop_waiting();
    struct thread_wait wait = {call, id,
                               .enter_ticks = is_started ? clock_ticks() : BEFORE_START_TICKS};
    waiting.meeting = wait.meeting = meeting_enter(call.object, wait.enter_ticks);
    if (id == CALL_THREAD_BARRIER && wait.meeting && is_started)
        arrive(&wait);
    if (this_thread.recorder && is_started) {
        struct open_wait *open = &this_thread.recorder->open_wait;
        SHOW(open->enter_ticks, wait.enter_ticks);
        SHOW(open->return_address, call.return_address);
        PUBLISH(open->call, id);
    }
    SHOW(waiting.id, is_started ? id : 0);
    return wait;
}

/* The first thread to leave a barrier sets its last arrival aside. */
static struct wake release_of(const struct thread_wait *wait, uint64_t exit_ticks)
{
    const uintptr_t object = wait->call.object;
    const struct wake latest = meeting_read(wait->meeting, object, WAKE_LATEST);
    const struct wake release = meeting_read(wait->meeting, object, WAKE_RELEASE);
    if (release.ticks >= wait->enter_ticks)
        return release;
    meeting_write(wait->meeting, object, WAKE_RELEASE, latest);
    meeting_restart(wait->meeting, exit_ticks);
    return latest;
}

/* Only a thread's end may come before the wait for it begins. */
static struct wake cause_of(const struct thread_wait *wait, uint64_t exit_ticks)
{
    const struct wake wake = wait->id == CALL_THREAD_BARRIER
                                 ? release_of(wait, exit_ticks)
                                 : meeting_read(wait->meeting, wait->call.object, WAKE_LATEST);
    const uint64_t earliest_ticks = wait->id == CALL_THREAD_JOIN ? 1 : wait->enter_ticks;
    return wake.ticks >= earliest_ticks && wake.ticks <= exit_ticks ? wake
                                                                    : (struct wake){WAKER_UNKNOWN};
}

static bool is_event(const struct thread_wait *wait, bool has_cause, uint64_t exit_ticks)
{
    const uint64_t ticks = exit_ticks - MIN(wait->enter_ticks, exit_ticks);
    if (is_left_to_flows(wait->id))
        return false;
    if (wait->is_promised || (has_cause && wait->id == CALL_THREAD_JOIN))
        return true;
    return ticks >= long_ticks &&
           (has_cause || admit_event(PRICE_OF_BLIND_WAIT, ticks, exit_ticks));
}

static void keep_wait(struct sync_call call, struct ended_wait wait)
{
    struct recorder *recorder = recorder_for(call);
    if (recorder) {
        add_wait(recorder, &wait);
    } else if (!this_thread.recorder) {
        if (missed.id && wait.enter_ticks - missed.exit_ticks <=
                             (wait.exit_ticks - wait.enter_ticks) / MAX_GAP_DIVISOR)
            wait.enter_ticks = missed.enter_ticks;
        missed = wait;
    }
}

void thread_wait_end(const struct thread_wait *wait, bool was_woken)
{
    if (!wait->id)
        return;
    KEEP_ERRNO;
    const uint64_t exit_ticks = is_active() ? clock_ticks() : 0;
    const struct wake cause = exit_ticks && was_woken && wait->meeting
                                  ? cause_of(wait, exit_ticks)
                                  : (struct wake){WAKER_UNKNOWN};
    stop_waiting();
    if (exit_ticks && is_event(wait, cause.event < WAKER_LEFT_OUT, exit_ticks))
        keep_wait(wait->call, (struct ended_wait){wait->id, wait->call.return_address,
                                                  wait->enter_ticks, exit_ticks, cause});
    if (wait->id == CALL_THREAD_BARRIER)
        barrier_exit_ticks = exit_ticks;
    SHOW(waiting.id, 0);
}

/* After a jump out of a wait, the thread still seems to be in it. */
enum thread_call thread_wait_at(uintptr_t address)
{
    struct loaded_object object;
    return SHOWN(waiting.id) && (is_own_code(address) ||
                                 (loaded_find(address, &object) && is_c_library(object.name)))
               ? SHOWN(waiting.id)
               : 0;
}
