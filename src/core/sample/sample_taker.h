/* The signal handler that takes a sample, and the ring through which it hands samples on. */
#pragma once

#include <sys/resource.h>

#include "core/process/state.h"
#include "core/sample/sample_ring.h"
#include "core/sample/sample_signal.h"
#include "core/sample/sample_timer.h"

#define RING_WORDS 32768U
#define WATCH_RING_WORDS 8192U
#define HANDLER_STACK_BYTES (256U << 10)

enum sighting {
    SEEN_RUNNING,
    SEEN_BLOCKED,
    SEEN_IN_CALL, /* Blocked where that is accounted for already, or is no loss. */
};

/* What core/sample/watcher.c knows of a thread. Its samples name the thread by its system id. */
struct watch {
    pid_t thread_id;
    enum sighting seen;
    bool is_wanted; /* It is the main thread, or has been seen blocked. */
    struct reading {
        int64_t ns, cpu_ns;
    } latest, settled; /* The time before the second is dealt with. */
    int64_t blocked_since_ns;
    int64_t queued_ns, queued_at_ns; /* Its wait for a core, and when that was read. */
    uint64_t open_ticks;             /* Unless zero, the time of a sample that is yet to come. */
    struct sample sample;
    struct sample_ring ring;
};

/* It comes from stack_map. It is never freed, because a signal for it may still be on its way. */
struct sampled_thread {
    char stack[HANDLER_STACK_BYTES]; /* The signal may arrive on a small one. */
    pid_t thread_id;                 /* Zero while not in use. */
    struct sample_timer timer;
    uint64_t signals, handler_ticks;
    uint64_t reading_ns;  /* The CPU time that samples have accounted for. */
    uint64_t sleeps_ns;   /* The CPU time of sleeping calls that none has yet. */
    uint64_t missed_ns;   /* The CPU time of MPI calls that no wrapper saw. */
    struct rusage usage;  /* At its latest signal. */
    struct sample sample; /* The handler's working memory. */

    /* What it has told of itself, for the watcher. It may have ended since. */
    const struct thread_state *state;
    uintptr_t python_thread;
    uint64_t signalled_ticks;

    /* The sampler's own, under its lock. */
    struct sampled_thread *next;
    uint32_t number;
    bool armed;
    bool foreign;    /* It began without us, and will not say when it ends. */
    uint64_t cpu_ns; /* At its latest sample. */
    uint64_t first_cpu_ns;
    uint64_t queued_ns; /* When its timer was made. */

    /* A sample's cpu_ns is the reading of the thread's clock here, not a difference. With a full
     * ring its time thus goes to the next one. */
    struct sample_ring ring;
    struct watch watch;
    uint64_t ring_words[RING_WORDS], watch_ring_words[WATCH_RING_WORDS];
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

/* For the thread itself, which then is watched before its first sample. */
void sample_taker_introduce(struct sampled_thread *thread);
