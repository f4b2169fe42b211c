/* Records how plain threads begin and end, wait for each other, and let each other go on, as
 * trace/thread_calls.h describes. All of it keeps errno. A wait may be left by a cancellation or a
 * jump, and is then forgotten. */
#pragma once

#include "core/record/recorder.h"
#include "core/sync/meetings.h"
#include "trace/thread_calls.h"

/* Set once the program has a second thread. Before that, the stand-ins only pass their calls on. */
extern bool program_has_threads INTERNAL;

/* When the rank's own time begins. Nothing is recorded before. */
void thread_sync_start(uint64_t start_ticks);

/* For a thread that is about to make one that runs `function`. */
struct creation thread_sync_create(uintptr_t function, uintptr_t return_address);

/* For the new thread. Its end is then noticed. */
void thread_sync_begin_life(struct creation creation);

/* One of the C library's calls, on the object or the thread with this address. */
struct sync_call {
    uintptr_t object, return_address;
    bool is_signal_safe; /* So a handler may be making it. */
};

struct thread_wait {
    struct sync_call call;
    enum thread_call id; /* Zero if it is not followed. */
    struct meeting *meeting;
    uint64_t enter_ticks;
    bool is_promised; /* Others may name its event as their cause. */
};

/* These three are safe in a handler if the call is. `was_woken` is false after a time-out, a signal
 * or an error. */
struct thread_wait thread_wait_begin(enum thread_call id, struct sync_call call);
void thread_wait_end(const struct thread_wait *wait, bool was_woken);
void thread_wake(struct sync_call call);

/* For the sampler's handler: the wait that a thread is in if it is at this address, or zero. */
enum thread_call thread_wait_at(uintptr_t address);
