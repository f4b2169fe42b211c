/* Stands in for the calls that wait under another signal mask.
 *
 * A thread that blocks every signal while it computes has a sample pending. Such a call would let
 * it in, and end at once with EINTR. So the sampler's signal stays blocked during the wait. */

#include <signal.h>
#include <sys/epoll.h>

#include "core/process/state.h"
#include "core/sample/sampler.h"

/* Under names of our own, since the headers define some of them inline for _FORTIFY_SOURCE. */
struct pollfd;
int own_ppoll(struct pollfd *polled, unsigned long count, const struct timespec *timeout,
              const sigset_t *mask) __asm__("ppoll");
int own_checked_ppoll(struct pollfd *polled, unsigned long count, const struct timespec *timeout,
                      const sigset_t *mask, size_t size) __asm__("__ppoll_chk");
int own_pselect(int count, void *readable, void *writable, void *exceptional,
                const struct timespec *timeout, const sigset_t *mask) __asm__("pselect");
int own_epoll_pwait(int poller, struct epoll_event *events, int most, int timeout_ms,
                    const sigset_t *mask) __asm__("epoll_pwait");
int own_sigsuspend(const sigset_t *mask) __asm__("sigsuspend");

enum {
    PPOLL,
    CHECKED_PPOLL,
    PSELECT,
    EPOLL_PWAIT,
    SIGSUSPEND,
    WAITS
};

static void *next(int wait)
{
    static const char *const names[WAITS] = {"ppoll", "__ppoll_chk", "pselect", "epoll_pwait",
                                             "sigsuspend"};
    static void *found[WAITS];
    return next_in_line(&found[wait], names[wait]);
}

/* A signal handler may call them, and must not be the first to ask the loader. */
__attribute__((constructor)) static void find_all(void)
{
    for (int wait = 0; wait < WAITS; wait++)
        next(wait);
}

#define NEXT(wait, function) ((__typeof__(function) *)next(wait))
#define WIDENED(mask) sampler_keep_out(mask, &(sigset_t){0})

EXPORT int own_ppoll(struct pollfd *polled, unsigned long count, const struct timespec *timeout,
                     const sigset_t *mask)
{
    return NEXT(PPOLL, own_ppoll)(polled, count, timeout, WIDENED(mask));
}

EXPORT int own_checked_ppoll(struct pollfd *polled, unsigned long count,
                             const struct timespec *timeout, const sigset_t *mask, size_t size)
{
    return NEXT(CHECKED_PPOLL, own_checked_ppoll)(polled, count, timeout, WIDENED(mask), size);
}

EXPORT int own_pselect(int count, void *readable, void *writable, void *exceptional,
                       const struct timespec *timeout, const sigset_t *mask)
{
    return NEXT(PSELECT, own_pselect)(count, readable, writable, exceptional, timeout,
                                      WIDENED(mask));
}

EXPORT int own_epoll_pwait(int poller, struct epoll_event *events, int most, int timeout_ms,
                           const sigset_t *mask)
{
    return NEXT(EPOLL_PWAIT, own_epoll_pwait)(poller, events, most, timeout_ms, WIDENED(mask));
}

EXPORT int own_sigsuspend(const sigset_t *mask)
{
    return NEXT(SIGSUSPEND, own_sigsuspend)(WIDENED(mask));
}
