#include "core/sample/sample_taker.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "core/process/clock.h"
#include "core/process/loaded.h"
#include "core/process/modules.h"
#include "core/record/recorder.h"
#include "core/record/scribe.h"
#include "core/sample/unwinder.h"

#define HEADER_WORDS (offsetof(struct sample, frames) / sizeof(uint64_t))
#define UNWINDER_STACK_BYTES (32U << 10)

/* The C library, the loader, whatever else provides malloc, and this library. */
static struct loaded_object allocating[4];
static const struct loaded_object *const own_code = &allocating[3];

struct sampled_thread *sampled_thread_create(void)
{
    void *memory = mmap(NULL, sizeof(struct sampled_thread), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, sizeof(struct sampled_thread), MADV_NOHUGEPAGE);
    mprotect(memory, GUARD_BYTES, PROT_NONE);
    return memory;
}

void sample_taker_prepare(void)
{
    loaded_find((uintptr_t)dlsym(RTLD_NEXT, "__libc_malloc"), &allocating[0]);
    loaded_find((uintptr_t)dlsym(RTLD_DEFAULT, "__tls_get_addr"), &allocating[1]);
    loaded_find((uintptr_t)dlsym(RTLD_DEFAULT, "malloc"), &allocating[2]);
    loaded_find((uintptr_t)sample_taker_prepare, &allocating[3]);
}

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#elif defined(__powerpc64__)
    return context->uc_mcontext.gp_regs[32];
#else
#error "the sampler does not know where this processor keeps its program counter"
#endif
}

static bool may_unwind(struct sampled_thread *thread, ucontext_t *context, uintptr_t address)
{
    /* A thread from before MPI_Init has no signal stack. It gets the one that we return with. */
    if (context->uc_stack.ss_flags & SS_DISABLE || !context->uc_stack.ss_size) {
        context->uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = sizeof thread->stack};
        return false;
    }
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
    if (room < UNWINDER_STACK_BYTES || room > context->uc_stack.ss_size)
        return false;
    if (!unwinder_is_warm())
        for (size_t i = 0; i < COUNT_OF(allocating); i++)
            if (loaded_holds(&allocating[i], address))
                return false;
    return true;
}

/* A walk ends at such code, or passes it by its frame pointer. */
static bool has_unknown_code(const struct sample *sample)
{
    for (size_t i = 0; i < sample->depth; i++)
        if (!location_module(sample->frames[i]))
            return true;
    return false;
}

static void read_stack(struct sampled_thread *thread, ucontext_t *context, uintptr_t address)
{
    struct sample *sample = &thread->sample;
    size_t count = may_unwind(thread, context, address)
                       ? unwinder_walk(sample->frames, SAMPLE_MOST_FRAMES)
                       : 0;
    size_t next = 0;
    while (next < count && sample->frames[next] != address)
        next++;
    sample->frames[0] = address;
    for (sample->depth = 1; ++next < count;)
        sample->frames[sample->depth++] = sample->frames[next] - 1;
    sample->depth = modules_locate_stack(sample->frames, sample->depth, SAMPLE_MOST_FRAMES, true);
    if (has_unknown_code(sample))
        scribe_notice_unknown_code();
}

static void fill_sample(struct sampled_thread *thread, ucontext_t *context)
{
    struct sample *sample = &thread->sample;
    const struct recorder *recorder = this_thread.recorder;
    uintptr_t address = interrupted_address(context);
    sample->ticks = clock_ticks();
    sample->cpu_ns = (uint64_t)time_ns(CLOCK_THREAD_CPUTIME_ID);
    sample->call = sample->depth = 0;
    if (recorder && recorder->slot->current.inside && this_thread.frame) {
        sample->kind = SAMPLE_MPI;
        sample->call = recorder->slot->current.call;
    } else if (this_thread.frame || loaded_holds(own_code, address)) {
        sample->kind = SAMPLE_PROFILER;
    } else {
        sample->kind = SAMPLE_APPLICATION;
        read_stack(thread, context, address);
    }
}

/* With a full ring the sample is lost, and its time goes to the next one. */
static void put_sample(struct sampled_thread *thread)
{
    const uint64_t *words = (const uint64_t *)&thread->sample;
    uint64_t count = HEADER_WORDS + thread->sample.depth;
    if (thread->written + count - PUBLISHED(thread->taken) > RING_WORDS)
        return;
    for (uint64_t i = 0; i < count; i++)
        thread->ring[(thread->written + i) % RING_WORDS] = words[i];
    PUBLISH(thread->written, thread->written + count);
}

void sample_taker_handle(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    int saved_errno = errno;
    struct sampled_thread *thread = info->si_value.sival_ptr;
    if (info->si_code == SI_TIMER && is_recording() &&
        PUBLISHED(thread->thread_id) == system_thread_id()) {
        fill_sample(thread, context);
        put_sample(thread);
        SHOW(thread->signals, thread->signals + 1);
        SHOW(thread->handler_ticks, thread->handler_ticks + clock_ticks() - thread->sample.ticks);
    }
    errno = saved_errno;
}

bool sample_take(struct sampled_thread *thread, struct sample *sample)
{
    if (thread->taken == PUBLISHED(thread->written))
        return false;
    uint64_t *words = (uint64_t *)sample;
    uint64_t count = 0;
    for (; count < HEADER_WORDS || count < HEADER_WORDS + sample->depth; count++)
        words[count] = thread->ring[(thread->taken + count) % RING_WORDS];
    PUBLISH(thread->taken, thread->taken + count);
    return true;
}
