/* What every part of the recorder needs to know: whether it is on, and where this thread is. */
#pragma once

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/common.h"
#include "util/error.h"

#define EXPORT __attribute__((visibility("default")))

/* For the declaration of an adapter's variable, which its wrappers then read in one instruction. */
#define INTERNAL __attribute__((visibility("hidden")))

/* Reached without a call, so that it is quick, and safe in a signal handler. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* SHOW and SHOWN store and read a word that the flush thread reads while its owner runs. They order
 * nothing. gcc reloads all else around a relaxed atomic, so the same instruction is asked for with
 * `volatile`.
 *
 * ORDER_BEFORE and ORDER_AFTER tell ThreadSanitizer of an order that it cannot see. Two threads
 * that get one handle in turn are ordered inside MPI, and it misses the atomics of a signal's
 * handler that interrupts a sleep. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define SHOW(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define SHOWN(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define ORDER_BEFORE(place) __tsan_release((void *)(place))
#define ORDER_AFTER(place) __tsan_acquire((void *)(place))
#else
#define SHOW(place, value) (*(volatile __typeof__(place) *)&(place) = (value))
#define SHOWN(place) (*(const volatile __typeof__(place) *)&(place))
#define ORDER_BEFORE(place) (void)(place)
#define ORDER_AFTER(place) (void)(place)
#endif

/* How a thread came to be. */
struct creation {
    bool is_plain;         /* The program made it, and not a runtime such as OpenMP's. */
    uint64_t event, ticks; /* Its creator's CALL_THREAD_CREATE, or zeros. */
};

struct thread_state {
    struct recorder *ready;    /* The recorder, while the next call can take the quick way in. */
    struct recorder *recorder; /* NULL until the thread's first event. */
    uintptr_t frame;           /* Of the outermost recorded call in progress; else zero. */
    uint32_t number;           /* Plus one; zero until it is first needed. */
    uint64_t born_ticks;       /* Zero for a thread that began before the recording. */
    bool muted;                /* Nested calls are the library's own, whatever their name. */
    bool starting;      /* Inside MPI_Init, or another call whose MPI calls are all our own. */
    bool finalizing;    /* Inside MPI_Finalize. */
    bool internal;      /* MPI or the profiler started this thread. */
    bool is_hooked;     /* It began in core/sample/thread_hook.c. */
    uint8_t held_locks; /* By HOLD. Whatever code it runs meanwhile is the profiler's work. */
    struct creation creation;

    /* The OpenMP call of trace/thread_calls.h that it is in, or zero. A worker that is not at work
     * is in CALL_OMP_IDLE, from its very start, and has neither a recorder nor a number. */
    uint16_t sync_call;
    uintptr_t
        outlined; /* The innermost function of a region or task that this library has called. */
};

extern THREAD_LOCAL struct thread_state this_thread OFFERED(this_thread);
extern bool recording_flag OFFERED(recording_flag);
extern int64_t
    process_start_ns OFFERED(process_start_ns); /* On the monotonic clock, a little early. */
extern bool calls_are_concurrent
    OFFERED(calls_are_concurrent); /* Several threads may be inside MPI at once. */

/* When the run began. Zero before that, and if calls among threads are not to be recorded. */
extern uint64_t threads_recorded_from_ticks;

/* The program has marked a hand-off or a pick-up. */
extern bool flows_are_marked;

HOT bool is_recording(void)
{
    return __atomic_load_n(&recording_flag, __ATOMIC_ACQUIRE);
}

/* Returns what it was. */
bool set_recording(bool on);

/* Stops recording for good, with one warning for the job. The application runs on. */
void recording_fail(const char *reason) OFFERED(recording_fail);

/* Threads are numbered in the order they are first seen. No number is used twice. */
uint32_t thread_number(void) OFFERED(thread_number);

/* The number of another thread, which is not hooked. thread_number() gives that thread the same. */
uint32_t thread_number_reserve(pid_t thread_id);

/* How many numbers have been given. */
uint32_t thread_numbers_used(void);

pid_t system_thread_id(void);

struct shield {
    int saved_errno, cancel_state;
};

static inline struct shield shield_raise(void)
{
    struct shield shield = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield.cancel_state);
    return shield;
}

static inline void shield_lower(const struct shield *shield)
{
    pthread_setcancelstate(shield->cancel_state, NULL);
    errno = shield->saved_errno;
}

/* To the end of the block, hides our work from the application: errno keeps its value, and a
 * pthread_cancel waits. For all that allocates, locks or calls the system. */
#define SHIELD                                                                                     \
    const struct shield shield __attribute__((cleanup(shield_lower), unused)) = shield_raise()

/* Sets the default, and returns what it was. */
fenv_t arithmetic_reset(void) OFFERED(arithmetic_reset);
void arithmetic_restore(const fenv_t *before) OFFERED(arithmetic_restore);

/* To the end of the block, the application's floating-point traps and rounding do not apply, and
 * its exception flags stay as they are. Fortran prints those when it stops. */
#define OWN_ARITHMETIC                                                                             \
    const fenv_t arithmetic_before __attribute__((cleanup(arithmetic_restore), unused)) =          \
        arithmetic_reset()

/* For HOLD. Blocks all but the signals of faults, and returns the mask as it was. */
sigset_t signals_block(void) OFFERED(signals_block);
void signals_restore(const sigset_t *before) OFFERED(signals_restore);

/* In the child of a fork, any lock may belong to a thread that is not there. So one new lock
 * stands in for all of them, until the child opens MPI for itself. */
pthread_mutex_t *lock_to_hold(pthread_mutex_t *mutex) OFFERED(lock_to_hold);
void locks_use_own(void) OFFERED(locks_use_own);

static inline void unlock_at_exit(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds a mutex to the end of the block, and keeps the application's handlers waiting. They may
 * call MPI, exit, or jump away, and must not find the thread holding a lock. Costs two system
 * calls. */
#define HOLD(mutex)                                                                                \
    const sigset_t signals_before __attribute__((cleanup(signals_restore), unused)) =              \
        signals_block();                                                                           \
    pthread_mutex_t *const held __attribute__((cleanup(unlock_at_exit))) = lock_to_hold(mutex);    \
    pthread_mutex_lock(held)
