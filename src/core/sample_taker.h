/* The signal handler that takes a sample, and the ring through which it hands samples on. */
#pragma once

#include <signal.h>

#include "core/state.h"
#include "trace/sample.h"

#define RING_WORDS 32768U
#define HANDLER_STACK_BYTES (64U << 10)

/* Never freed, because a signal for it may still be on its way. */
struct sampled_thread {
    char stack[HANDLER_STACK_BYTES]; /* The application's may be nearly full. */
    pid_t thread_id;                 /* Zero while not in use. */
    uint64_t written, taken;         /* Words, by the handler and by sample_take. */
    struct sample sample;            /* The handler's working memory. */
    uint64_t ring[RING_WORDS];
};

/* Notes where the allocator's code lies. Must come before the first signal. */
void sample_taker_prepare(void);

/* For timers that send the thread's `struct sampled_thread` along. */
void sample_taker_handle(int signal, siginfo_t *info, void *context);

/* Takes the oldest sample. Its cpu_ns is the reading of the thread's clock, not a difference. */
bool sample_take(struct sampled_thread *thread, struct sample *sample);
