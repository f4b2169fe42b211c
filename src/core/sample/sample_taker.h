/* The signal handler that takes a sample, and the ring through which it hands samples on. */
#pragma once

#include "core/process/state.h"
#include "core/sample/sample_signal.h"
#include "core/sample/sample_timer.h"
#include "trace/sample.h"

#define RING_WORDS 32768U
#define HANDLER_STACK_BYTES (256U << 10)

/* It comes from stack_map. It is never freed, because a signal for it may still be on its way. */
struct sampled_thread {
    char stack[HANDLER_STACK_BYTES]; /* The signal may arrive on a small one. */
    pid_t thread_id;                 /* Zero while not in use. */
    struct sample_timer timer;
    uint64_t written, taken; /* Words, by the handler and by sample_take. */
    uint64_t signals, handler_ticks;
    uint64_t reading_ns;  /* The CPU time that samples have accounted for. */
    uint64_t sleeps_ns;   /* The CPU time of sleeping calls that none has yet. */
    uint64_t missed_ns;   /* The CPU time of MPI calls that no wrapper saw. */
    struct sample sample; /* The handler's working memory. */

    /* The sampler's own, under its lock. */
    struct sampled_thread *next;
    uint32_t number;
    bool armed;
    bool foreign;    /* It began without us, and will not say when it ends. */
    uint64_t cpu_ns; /* At its latest sample. */
    uint64_t first_cpu_ns;
    uint64_t queued_ns; /* When its timer was made. */

    uint64_t ring[RING_WORDS];
};

/* Notes where the allocator's code lies. Must come before the first signal. */
void sample_taker_prepare(void (*on_unknown_code)(void));

/* For timers that send the thread's `struct sampled_thread` along. */
sample_handler sample_taker_handle;

/* Says whether the program has a timer of CPU time, whose signal another thread could take. */
void sample_taker_mind_other_timer(bool has_other_timer);

/* Ends the sample_timer_pause around a call that may sleep. No signal came meanwhile, so the call's
 * CPU time is measured, and now and then makes a sample in `function`. It keeps errno, and is safe
 * in a signal handler. */
void sleep_end(struct timer_pause begun, const void *function, const void *return_address);

/* Takes the oldest sample. Its cpu_ns is the reading of the thread's clock, not a difference. */
bool sample_take(struct sampled_thread *thread, struct sample *sample);
