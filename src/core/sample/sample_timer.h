/* A thread's timer of CPU time, which sends it the sampler's signal.
 *
 * The kernel looks at such a timer once a tick, and only while the thread runs. If that is on its
 * way into a sleep, the signal waits, and turns the next idle waking into an EINTR. So the timer
 * stands still during a sleep. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* Starts as zeros, and is never freed. It can be used again once it is deleted. */
struct sample_timer {
    struct sample_timer *next; /* All that were ever made. */
    bool is_listed;
    pid_t thread_id; /* Zero while the kernel has no timer for it. */
    int id;
    void *value;
    int64_t period_ns;
    uint64_t pauses;
    uint64_t pause, pause_seen; /* The number of the one that is under way, or zero. */
    int64_t cpu_seen_ns;
};

clockid_t cpu_clock_of(pid_t thread_id);

/* These two are for one thread at a time. The handler gets `value`. Fails with errno. */
int sample_timer_create(struct sample_timer *timer, pid_t thread_id, int64_t period_ns,
                        void *value);
void sample_timer_delete(struct sample_timer *timer);

/* For the child of a fork, which has no timers. */
void sample_timers_forget(void);

struct timer_pause {
    struct sample_timer *timer;
    int64_t left_ns;
    int64_t cpu_ns; /* The thread's, when it began. */
};

/* Stops the calling thread's timer, if it has one. Both keep errno, and are safe in a handler. */
struct timer_pause sample_timer_pause(void);
void sample_timer_resume(struct timer_pause pause);

/* To be called now and then. Restarts the timer of a thread that has left a sleep by a jump. */
void sample_timer_check(struct sample_timer *timer);

/* For the handler. Lets a good many ticks pass before the next sample. */
void sample_timer_hold_back(const struct sample_timer *timer);

/* Whether so much CPU time without a sample means that the kernel's tick keeps missing the thread.
 */
bool sample_timer_is_overdue(const struct sample_timer *timer, int64_t unsampled_ns);
