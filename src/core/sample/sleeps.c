/* Stands in for the calls that any signal's handler ends with EINTR, SA_RESTART or not, and stops
 * the thread's timer while they last. core/sample/sample_timer.h says why. Those of semaphores
 * are in wrappers/pthread. */

#undef _FORTIFY_SOURCE /* Or the headers would define some of these. */

#include <linux/futex.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/loader/dynamic.h"
#include "core/process/machine.h"
#include "core/process/state.h"
#include "core/sample/sample_taker.h"
#include "core/sync/thread_sync.h"

typedef const struct timespec *timeout_t;
typedef const sigset_t *mask_t;

/* Progress loops poll with a time-out of zero, and must stay quick. */
static bool lasts(timeout_t timeout)
{
    return !timeout || timeout->tv_sec || timeout->tv_nsec;
}

/* A signal handler may call them, so each finds the real function before the program runs. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLEEP(type, name, parameters, arguments, may_sleep)                                        \
    static void *next_##name;                                                                      \
    __attribute__((constructor)) static void find_##name(void)                                     \
    {                                                                                              \
        next_in_line(&next_##name, #name);                                                         \
    }                                                                                              \
    EXPORT type own_##name parameters __asm__(#name);                                              \
    EXPORT type own_##name parameters                                                              \
    {                                                                                              \
        __typeof__(own_##name) *real = next_in_line(&next_##name, #name);                          \
        if (!(may_sleep))                                                                          \
            return real arguments;                                                                 \
        const struct timer_pause begun = sample_timer_pause();                                     \
        const type result = real arguments;                                                        \
        sleep_end(begun, real, __builtin_return_address(0));                                       \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
SLEEP(unsigned, sleep, (unsigned seconds), (seconds), true)
SLEEP(int, usleep, (useconds_t us), (us), true)
SLEEP(int, nanosleep, (timeout_t time, struct timespec *left), (time, left), true)
SLEEP(int, clock_nanosleep, (clockid_t clock, int flags, timeout_t time, struct timespec *left),
      (clock, flags, time, left), true)

SLEEP(int, poll, (struct pollfd *files, nfds_t count, int ms), (files, count, ms), ms)
SLEEP(int, __poll_chk, (struct pollfd *files, nfds_t count, int ms, size_t size),
      (files, count, ms, size), ms)
SLEEP(int, ppoll, (struct pollfd *files, nfds_t count, timeout_t time, mask_t mask),
      (files, count, time, mask), lasts(time))
SLEEP(int, __ppoll_chk,
      (struct pollfd *files, nfds_t count, timeout_t time, mask_t mask, size_t size),
      (files, count, time, mask, size), lasts(time))
SLEEP(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *time),
      (count, in, out, odd, time), !time || time->tv_sec || time->tv_usec)
SLEEP(int, pselect, (int count, fd_set *in, fd_set *out, fd_set *odd, timeout_t time, mask_t mask),
      (count, in, out, odd, time, mask), lasts(time))
SLEEP(int, epoll_wait, (int poller, struct epoll_event *events, int count, int ms),
      (poller, events, count, ms), ms)
SLEEP(int, epoll_pwait, (int poller, struct epoll_event *events, int count, int ms, mask_t mask),
      (poller, events, count, ms, mask), ms)

SLEEP(int, pause, (void), (), true)
SLEEP(int, sigsuspend, (mask_t mask), (mask), true)
SLEEP(int, sigwaitinfo, (mask_t set, siginfo_t *info), (set, info), true)
SLEEP(int, sigtimedwait, (mask_t set, siginfo_t *info, timeout_t time), (set, info, time),
      lasts(time))

SLEEP(int, semop, (int id, struct sembuf *steps, size_t count), (id, steps, count), true)
SLEEP(int, semtimedop, (int id, struct sembuf *steps, size_t count, timeout_t time),
      (id, steps, count, time), lasts(time))
SLEEP(int, msgsnd, (int id, const void *message, size_t size, int flags),
      (id, message, size, flags), !(flags & IPC_NOWAIT))
SLEEP(ssize_t, msgrcv, (int id, void *message, size_t size, long type, int flags),
      (id, message, size, type, flags), !(flags & IPC_NOWAIT))

#if __GLIBC_PREREQ(2, 28)
SLEEP(int, thrd_sleep, (timeout_t time, struct timespec *left), (time, left), true)
#endif
#if __GLIBC_PREREQ(2, 35)
SLEEP(int, epoll_pwait2,
      (int poller, struct epoll_event *events, int count, timeout_t time, mask_t mask),
      (poller, events, count, time, mask), lasts(time))
#endif
// clang-format on

EARLY static bool is_futex(long number, const long *words, int plain, int with_bits)
{
    const long command = words[1] & FUTEX_CMD_MASK;
    return number == SYS_futex && (command == plain || command == with_bits);
}

EARLY static bool is_sleep(long number, const long *words)
{
    switch (number) {
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
    case SYS_pause:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
    case SYS_epoll_pwait:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return true;
    case SYS_futex:
        return is_futex(number, words, FUTEX_WAIT, FUTEX_WAIT_BITSET) && words[3];
    default:
        return false;
    }
}

/* Like the real one, it takes six arguments however many it was given. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EARLY EXPORT long syscall(long number, ...)
{
    static void *next;
    __typeof__(syscall) *real = next_in_line(&next, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    const struct sync_call call = {(uintptr_t)words[0], (uintptr_t)__builtin_return_address(0),
                                   true};
    const bool has_threads = SHOWN(program_has_threads);
    if (has_threads && is_futex(number, words, FUTEX_WAKE, FUTEX_WAKE_BITSET))
        thread_wake(call);
    const bool waits = has_threads && is_futex(number, words, FUTEX_WAIT, FUTEX_WAIT_BITSET);
    const bool sleeps = is_sleep(number, words);
    if (!waits && !sleeps)
        return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    const struct thread_wait wait =
        waits ? thread_wait_begin(CALL_THREAD_WAIT, call) : (struct thread_wait){0};
    const struct timer_pause begun = sleeps ? sample_timer_pause() : (struct timer_pause){0};
    const long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    sleep_end(begun, real, __builtin_return_address(0));
    thread_wait_end(&wait, result == 0);
    return result;
}
