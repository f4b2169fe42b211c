#include "core/sample/sample_taker.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "core/modules/modules.h"
#include "core/modules/python_frames.h"
#include "core/process/clock.h"
#include "core/process/machine.h"
#include "core/record/recorder.h"
#include "core/sample/signal_stack.h"
#include "core/sample/system_calls.h"
#include "core/sync/thread_sync.h"
#include "core/unwind/frame_walk.h"
#include "core/unwind/unwinder.h"

/* The C library, the loader, and whatever else provides malloc. */
static struct loaded_object allocating[3];
static bool other_timer_exists;
static void (*notice_unknown_code)(void);

void sample_taker_prepare(void (*on_unknown_code)(void))
{
    notice_unknown_code = on_unknown_code;
    loaded_find((uintptr_t)dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &allocating[0]);
    loaded_find((uintptr_t)dlsym(RTLD_DEFAULT, "__tls_get_addr"), &allocating[1]);
    loaded_find((uintptr_t)dlsym(RTLD_DEFAULT, "malloc"), &allocating[2]);
    system_calls_prepare();
}

void sample_taker_introduce(struct sampled_thread *thread)
{
    PUBLISH(thread->python_thread, python_own_thread());
    PUBLISH(thread->state, &this_thread);
}

/* A walk ends at such code, or passes it by its frame pointer. */
static bool has_unknown_code(const struct sample *sample)
{
    for (size_t i = 0; i < sample->depth; i++)
        if (!code_address_module(sample->frames[i]))
            return true;
    return false;
}

/* Where a sample falls. A signal has no return address; the walk finds `address` itself. */
struct spot {
    struct sampled_thread *thread;
    uintptr_t address, return_address;
    ucontext_t *context;        /* Of a signal. */
    uint64_t cpu_ns;            /* What the sample stands for. */
    bool in_kernel, has_faults; /* Mostly, and at all, since the signal before. */
};

/* Whether the program has called into MPI's library, and no wrapper lies between. The Fortran
 * bindings convert handles without one. */
static bool is_missed_call(const struct sample *sample)
{
    size_t caller = 0;
    for (size_t i = 0; i < sample->depth; i++) {
        if (is_own_code(sample->frames[i]) && !is_in_own_library(sample->frames[i]))
            return false;
        caller = is_in_mpi_library(sample->frames[i]) ? i + 1 : caller;
    }
    return caller && caller < sample->depth && !is_mpi_code(sample->frames[caller]);
}

/* The program's own timers of CPU time fire on the same tick, and their handlers would get all. */
static const ucontext_t *running_context(const ucontext_t *context)
{
    while (context && context_beneath(context))
        context = context_beneath(context);
    return context;
}

/* The kernel delivers a signal on its way out, so the stack shows what it was entered for. */
static void find_action(struct sample *sample, const struct spot *spot)
{
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
    const bool has_arguments = interrupted_system_call(running_context(spot->context), arguments);
    const struct system_call *call =
        has_arguments || spot->in_kernel ? system_call_at(sample->frames, sample->depth) : NULL;
    if (call)
        system_call_describe(call, arguments, has_arguments ? COUNT_OF(arguments) : 0, sample);
    else if (!has_arguments && spot->in_kernel && spot->has_faults)
        sample->action = ACTION_PAGE_FAULT;
}

/* That includes every sleep, since an allocator may sleep while it holds its lock. */
static bool may_be_allocating(const struct spot *spot)
{
    for (size_t i = 0; i < COUNT_OF(allocating); i++)
        if (loaded_holds(&allocating[i], spot->address))
            return true;
    return !spot->context;
}

/* A thread may never leave the C library, and so never get to warm the quicker unwinder. */
static size_t walk_stack(const struct spot *spot, uint64_t *frames)
{
    const ucontext_t *context = running_context(spot->context);
    return unwinder_is_warm() || !may_be_allocating(spot)
               ? unwinder_walk(context, frames, SAMPLE_MAX_FRAMES)
               : frame_walk_own(context, frames, SAMPLE_MAX_FRAMES);
}

static void read_stack(struct sample *sample, const struct spot *spot)
{
    const size_t count = walk_stack(spot, sample->frames);
    const uintptr_t innermost = spot->context ? spot->address : spot->return_address;
    size_t next = 0;
    while (next < count && sample->frames[next] != innermost)
        next++;
    sample->frames[0] = spot->address;
    sample->depth = 1;
    if (!spot->context)
        sample->frames[sample->depth++] = spot->return_address - 1;
    while (++next < count)
        sample->frames[sample->depth++] = sample->frames[next] - 1;
    if (spot->context)
        find_action(sample, spot);
    if (is_missed_call(sample))
        SHOW(spot->thread->missed_ns, spot->thread->missed_ns + spot->cpu_ns);
    sample->depth = modules_locate_stack(sample->frames, sample->depth, SAMPLE_MAX_FRAMES, true);
    if (has_unknown_code(sample))
        notice_unknown_code();
}

static void fill_sample(const struct spot *spot)
{
    struct sample *sample = &spot->thread->sample;
    const struct recorder *recorder = this_thread.recorder;
    sample->ticks = clock_ticks();
    sample->cpu_ns = spot->thread->reading_ns;
    sample->depth = sample->file = sample->action = 0;
    sample->poll_site = recorder ? recorder_poll_site(recorder) : 0;
    if (recorder && recorder->slot->current.inside && this_thread.frame) {
        sample->kind = SAMPLE_MPI;
        sample->call = recorder->slot->current.call;
    } else if (this_thread.sync_call && !this_thread.frame) {
        sample->kind = SAMPLE_SYNC;
        sample->call = this_thread.sync_call;
    } else if (thread_wait_at(spot->address)) {
        sample->kind = SAMPLE_SYNC;
        sample->call = thread_wait_at(spot->address);
    } else if (this_thread.frame || this_thread.held_locks || is_own_code(spot->address)) {
        sample->kind = SAMPLE_PROFILER;
    } else {
        sample->kind = SAMPLE_APPLICATION;
        read_stack(sample, spot);
    }
}

void sample_taker_mind_other_timer(bool has_other_timer)
{
    SHOW(other_timer_exists, has_other_timer);
}

/* gprof and its like get their signal on the same tick as we do. While this handler blocks it, the
 * kernel gives it to another thread, whose code is then charged. So few ticks may be ours. */
static bool displaces_other_timer(const ucontext_t *context)
{
    return SHOWN(other_timer_exists) && !sigismember(&context->uc_sigmask, SIGPROF);
}

static void take_sample(void *argument)
{
    const struct spot *spot = argument;
    struct sampled_thread *thread = spot->thread;
    thread->reading_ns += spot->cpu_ns;
    fill_sample(spot);
    sample_taker_introduce(thread);
    sample_ring_put(&thread->ring, &thread->sample);
    SHOW(thread->handler_ticks, thread->handler_ticks + clock_ticks() - thread->sample.ticks);
}

static int64_t us_between(struct timeval from, struct timeval to)
{
    return (to.tv_sec - from.tv_sec) * (NS_PER_S / NS_PER_US) + to.tv_usec - from.tv_usec;
}

/* The tick that fires the timer is also the one by which the kernel tells system from user time. */
static void read_usage(struct spot *spot)
{
    const struct rusage before = spot->thread->usage;
    struct rusage *now = &spot->thread->usage;
    getrusage(RUSAGE_THREAD, now);
    spot->in_kernel =
        us_between(before.ru_stime, now->ru_stime) > us_between(before.ru_utime, now->ru_utime);
    spot->has_faults = now->ru_minflt + now->ru_majflt > before.ru_minflt + before.ru_majflt;
}

static void answer_signal(void *argument)
{
    struct spot *spot = argument;
    struct sampled_thread *thread = spot->thread;
    KEEP_ERRNO;
    signal_stack_provide_on_return(&spot->context->uc_stack);
    const uint64_t now_ns = (uint64_t)time_ns(CLOCK_THREAD_CPUTIME_ID);
    spot->cpu_ns = now_ns - MIN(thread->reading_ns + thread->sleeps_ns, now_ns);
    read_usage(spot);
    take_sample(argument);
    if (displaces_other_timer(spot->context))
        sample_timer_hold_back(&thread->timer);
    SHOW(thread->signals, thread->signals + 1);
    SHOW(thread->signalled_ticks, thread->sample.ticks);
}

void sample_taker_handle(void *value, void *context)
{
    struct sampled_thread *thread = value;
    if (is_recording() && PUBLISHED(thread->thread_id) == system_thread_id())
        call_on_stack(
            thread->stack + sizeof thread->stack, answer_signal,
            &(struct spot){thread, interrupted_address(running_context(context)), 0, context});
}

/* An allocator that the unwinder calls may sleep too. */
static bool is_taking_sample(const struct sampled_thread *thread)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)thread->stack < sizeof thread->stack;
}

/* No signal may come while the stack is switched, not even glibc's own. */
static void sample_sleeps(struct spot spot)
{
    struct sampled_thread *thread = spot.thread;
    KEEP_ERRNO;
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &mask, sizeof mask);
    spot.cpu_ns = thread->sleeps_ns;
    thread->sleeps_ns = 0;
    call_on_stack(thread->stack + sizeof thread->stack, take_sample, &spot);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/* A thread that runs only for moments between sleeps is seldom running at a tick. Those moments go
 * to the sleep, or else all of them would go to whatever function runs long enough next. */
static uint64_t missed_before_sleep(const struct sampled_thread *thread, int64_t cpu_ns)
{
    const int64_t unsampled_ns = cpu_ns - (int64_t)(thread->reading_ns + thread->sleeps_ns);
    const bool is_missed =
        !SHOWN(other_timer_exists) && sample_timer_is_overdue(&thread->timer, unsampled_ns);
    return is_missed ? (uint64_t)unsampled_ns : 0;
}

void sleep_end(struct timer_pause begun, const void *function, const void *return_address)
{
    if (!begun.timer)
        return;
    struct sampled_thread *thread = begun.timer->value;
    thread->sleeps_ns += missed_before_sleep(thread, begun.cpu_ns);
    thread->sleeps_ns += (uint64_t)MAX(time_ns(CLOCK_THREAD_CPUTIME_ID) - begun.cpu_ns, 0);
    if (thread->sleeps_ns >= (uint64_t)thread->timer.period_ns && is_recording() &&
        !is_taking_sample(thread))
        sample_sleeps((struct spot){thread, (uintptr_t)function, (uintptr_t)return_address});
    sample_timer_resume(begun);
}
