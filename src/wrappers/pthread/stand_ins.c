/* Stands in for the C library's calls in which threads wait for each other, or let each other go
 * on. core/sample has those for creating a thread, and for the futex calls of C++ and Rust. */

#include <semaphore.h>
#include <time.h>
#if __GLIBC_PREREQ(2, 28)
#include <threads.h>
#endif

#include "core/loader/dynamic.h"
#include "core/sample/sample_taker.h"
#include "core/sync/thread_sync.h"

typedef const struct timespec *deadline_t;

/* Following a wait takes ten times as long as one that finds its semaphore posted. */
static bool is_to_follow(sem_t *semaphore)
{
    int value = 0;
    return SHOWN(program_has_threads) && sem_getvalue(semaphore, &value) == 0 && value <= 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PLAIN(name, parameters) EXPORT int own_##name parameters __asm__(#name);

/* x86-64 also has the conditions of before glibc 2.3.2, with another layout. They are what a
 * library gets that names no version, so these stand in only for a request of that very version. */
#ifdef __x86_64__
#define VERSIONED(name, parameters)                                                                \
    EXPORT int own_##name parameters;                                                              \
    __asm__(".symver own_" #name ", " #name "@GLIBC_2.3.2");
#else
#define VERSIONED PLAIN
#endif

/* A signal handler may call some, so each finds the real function before the program runs. */
#define STAND_IN(declare, name, parameters)                                                        \
    static void *next_##name;                                                                      \
    __attribute__((constructor)) static void find_##name(void)                                     \
    {                                                                                              \
        next_in_line(&next_##name, #name);                                                         \
    }                                                                                              \
    declare(name, parameters) EXPORT int own_##name parameters

#define REAL(name) ((__typeof__(own_##name) *)next_in_line(&next_##name, #name))
#define CALL_ON(object, is_signal_safe)                                                            \
    ((struct sync_call){(uintptr_t)(object), (uintptr_t)__builtin_return_address(0),               \
                        is_signal_safe})

/* Each returns zero once it is woken, and a barrier tells one of its threads apart. */
#define WAIT(declare, name, id, object, parameters, arguments)                                     \
    STAND_IN(declare, name, parameters)                                                            \
    {                                                                                              \
        if (!SHOWN(program_has_threads))                                                           \
            return REAL(name) arguments;                                                           \
        const struct thread_wait wait = thread_wait_begin(id, CALL_ON(object, false));             \
        const int result = REAL(name) arguments;                                                   \
        thread_wait_end(&wait, !result || (id == CALL_THREAD_BARRIER &&                            \
                                           result == PTHREAD_BARRIER_SERIAL_THREAD));              \
        return result;                                                                             \
    }

/* With a deadline, it is also one of the sleeps of core/sample/sleeps.c. */
#define SEMAPHORE_WAIT(name, has_deadline, parameters, arguments)                                  \
    STAND_IN(PLAIN, name, parameters)                                                              \
    {                                                                                              \
        const struct thread_wait wait =                                                            \
            is_to_follow(semaphore)                                                                \
                ? thread_wait_begin(CALL_THREAD_WAIT, CALL_ON(semaphore, true))                    \
                : (struct thread_wait){0};                                                         \
        const struct timer_pause begun =                                                           \
            has_deadline ? sample_timer_pause() : (struct timer_pause){0};                         \
        const int result = REAL(name) arguments;                                                   \
        sleep_end(begun, REAL(name), __builtin_return_address(0));                                 \
        thread_wait_end(&wait, !result);                                                           \
        return result;                                                                             \
    }

#define WAKE(declare, name, type, is_signal_safe)                                                  \
    STAND_IN(declare, name, (type * object))                                                       \
    {                                                                                              \
        if (SHOWN(program_has_threads))                                                            \
            thread_wake(CALL_ON(object, is_signal_safe));                                          \
        return REAL(name)(object);                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WAIT(PLAIN, pthread_join, CALL_THREAD_JOIN, thread, (pthread_t thread, void **value),
     (thread, value))
WAIT(PLAIN, pthread_tryjoin_np, CALL_THREAD_JOIN, thread, (pthread_t thread, void **value),
     (thread, value))
WAIT(PLAIN, pthread_timedjoin_np, CALL_THREAD_JOIN, thread,
     (pthread_t thread, void **value, deadline_t deadline), (thread, value, deadline))
WAIT(PLAIN, pthread_barrier_wait, CALL_THREAD_BARRIER, barrier, (pthread_barrier_t *barrier),
     (barrier))

WAIT(VERSIONED, pthread_cond_wait, CALL_THREAD_WAIT, condition,
     (pthread_cond_t *condition, pthread_mutex_t *mutex), (condition, mutex))
WAIT(VERSIONED, pthread_cond_timedwait, CALL_THREAD_WAIT, condition,
     (pthread_cond_t *condition, pthread_mutex_t *mutex, deadline_t deadline),
     (condition, mutex, deadline))
WAKE(VERSIONED, pthread_cond_signal, pthread_cond_t, false)
WAKE(VERSIONED, pthread_cond_broadcast, pthread_cond_t, false)

SEMAPHORE_WAIT(sem_wait, false, (sem_t *semaphore), (semaphore))
SEMAPHORE_WAIT(sem_timedwait, true, (sem_t *semaphore, deadline_t deadline), (semaphore, deadline))
WAKE(PLAIN, sem_post, sem_t, true)

#if __GLIBC_PREREQ(2, 28)
WAIT(PLAIN, thrd_join, CALL_THREAD_JOIN, thread, (thrd_t thread, int *value), (thread, value))
WAIT(PLAIN, cnd_wait, CALL_THREAD_WAIT, condition, (cnd_t *condition, mtx_t *mutex),
     (condition, mutex))
WAIT(PLAIN, cnd_timedwait, CALL_THREAD_WAIT, condition,
     (cnd_t *condition, mtx_t *mutex, deadline_t deadline), (condition, mutex, deadline))
WAKE(PLAIN, cnd_signal, cnd_t, false)
WAKE(PLAIN, cnd_broadcast, cnd_t, false)
#endif
#if __GLIBC_PREREQ(2, 30)
WAIT(PLAIN, pthread_cond_clockwait, CALL_THREAD_WAIT, condition,
     (pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, deadline_t deadline),
     (condition, mutex, clock, deadline))
SEMAPHORE_WAIT(sem_clockwait, true, (sem_t *semaphore, clockid_t clock, deadline_t deadline),
               (semaphore, clock, deadline))
#endif
#if __GLIBC_PREREQ(2, 31)
WAIT(PLAIN, pthread_clockjoin_np, CALL_THREAD_JOIN, thread,
     (pthread_t thread, void **value, clockid_t clock, deadline_t deadline),
     (thread, value, clock, deadline))
#endif
// clang-format on
