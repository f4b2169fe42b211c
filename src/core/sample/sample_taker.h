/* The signal handler that takes a sample, and the ring through which it hands samples on. */
#pragma once

#include <signal.h>

#include "core/process/state.h"
#include "trace/sample.h"

#define RING_WORDS 32768U
#define GUARD_BYTES (64U << 10)

/* As large as a thread's own, since the application's SA_ONSTACK handlers come to run on it too.
 * Only the pages that are used take memory. */
#define HANDLER_STACK_BYTES (8U << 20)

/* Never freed, because a signal for it may still be on its way. */
struct sampled_thread {
    char guard[GUARD_BYTES];
    char stack[HANDLER_STACK_BYTES]; /* The application's may be nearly full. */
    pid_t thread_id;                 /* Zero while not in use. */
    uint64_t written, taken;         /* Words, by the handler and by sample_take. */
    uint64_t signals, handler_ticks;
    struct sample sample; /* The handler's working memory. */
    uint64_t ring[RING_WORDS];
};

struct sampled_thread *sampled_thread_create(void);

/* Notes where the allocator's code lies. Must come before the first signal. */
void sample_taker_prepare(void);

/* For timers that send the thread's `struct sampled_thread` along. */
void sample_taker_handle(int signal, siginfo_t *info, void *context);

/* Takes the oldest sample. Its cpu_ns is the reading of the thread's clock, not a difference. */
bool sample_take(struct sampled_thread *thread, struct sample *sample);
