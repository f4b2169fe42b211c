#include "core/process/thread_hook.h"

#include <stdlib.h>
#if __GLIBC_PREREQ(2, 28)
#include <threads.h>
#endif

#include "core/process/clock.h"
#include "core/process/dynamic.h"
#include "core/process/loaded.h"
#include "core/process/signal_stack.h"
#include "core/process/task_status.h"
#include "core/record/threads.h"
#include "core/sample/sampler.h"

/* What the recorder may need below the application's deepest frame. */
#define STACK_RESERVE_BYTES (64U << 10)

struct start {
    void *(*function)(void *);
    void *argument;
    bool internal;
};

/* Never more than there are. */
static unsigned internal_threads;

static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                  void *argument)
{
    static void *next;
    __typeof__(pthread_create) *found = next_in_line(&next, "pthread_create");
    return found ? found(thread, attributes, function, argument) : EAGAIN;
}

static struct start take_start(void *allocated)
{
    struct start start = *(struct start *)allocated;
    free(allocated);
    return start;
}

static void count_ending(void *unused)
{
    (void)unused;
    __atomic_sub_fetch(&internal_threads, 1, __ATOMIC_SEQ_CST);
}

/* The program's profiling signals are kept from threads that sleep. See core/sample/sample_taker.c.
 */
static void *run_internal(struct start start)
{
    void *result;
    sigset_t profiling;
    sigemptyset(&profiling);
    sigaddset(&profiling, SIGPROF);
    sigaddset(&profiling, SIGVTALRM);
    pthread_sigmask(SIG_BLOCK, &profiling, NULL);
    this_thread.internal = true;
    __atomic_add_fetch(&internal_threads, 1, __ATOMIC_SEQ_CST);
    pthread_cleanup_push(count_ending, NULL);
    result = start.function(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

static void adopt_thread(void)
{
    this_thread.born_ticks = is_recording() ? clock_ticks() : 0;
    signal_stack_provide();
    if (sampler_wants_threads() && !threads_are_too_many())
        sampler_add_self();
}

static void *begin_thread(void *allocated)
{
    struct start start = take_start(allocated);
    if (start.internal) {
        this_thread.born_ticks = is_recording() ? clock_ticks() : 0;
        return run_internal(start);
    }
    adopt_thread();
    return start.function(start.argument);
}

/* `copy` shares what the original points to, and so is never destroyed. */
static const pthread_attr_t *with_larger_stack(const pthread_attr_t *attributes,
                                               pthread_attr_t *copy)
{
    void *lowest = NULL;
    size_t size = 0;
    /* With no stack of the application's own, its top is null. With no size, it is the default. */
    if (!attributes || pthread_attr_getstack(attributes, &lowest, &size) != 0 || !size ||
        (uintptr_t)lowest + size != 0)
        return attributes;
    *copy = *attributes;
    return pthread_attr_setstacksize(copy, size + STACK_RESERVE_BYTES) == 0 ? copy : attributes;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument)
{
    /* Inside a call it may also be a callback that starts a thread, such as OpenMP's. */
    bool internal = this_thread.internal || this_thread.starting ||
                    (this_thread.frame && is_mpi_code((uintptr_t)function));
    int saved_errno = errno;
    struct start *start = malloc(sizeof *start);
    errno = saved_errno;
    if (!start)
        return create(thread, attributes, function, argument);
    *start = (struct start){function, argument, internal};
    pthread_attr_t larger;
    int status = create(thread, with_larger_stack(attributes, &larger), begin_thread, start);
    if (status != 0)
        free(start);
    return status;
}

#if __GLIBC_PREREQ(2, 28)
struct standard_start {
    thrd_start_t function;
    void *argument;
};

static int begin_standard_thread(void *allocated)
{
    const struct standard_start start = *(struct standard_start *)allocated;
    free(allocated);
    adopt_thread();
    return start.function(start.argument);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EXPORT int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    static void *next;
    __typeof__(thrd_create) *real = next_in_line(&next, "thrd_create");
    struct standard_start *start = malloc(sizeof *start);
    if (!start)
        return real(thread, function, argument);
    *start = (struct standard_start){function, argument};
    const int status = real(thread, begin_standard_thread, start);
    if (status != thrd_success)
        free(start);
    return status;
}
#endif

unsigned application_threads(void)
{
    const unsigned before = __atomic_load_n(&internal_threads, __ATOMIC_SEQ_CST);
    const unsigned all = (unsigned)task_status_read().threads;
    const unsigned after = __atomic_load_n(&internal_threads, __ATOMIC_SEQ_CST);
    return all - LESSER(all, LESSER(before, after));
}

int internal_thread_create(pthread_t *thread, void *(*function)(void *))
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct start *start = malloc(sizeof *start);
    if (start)
        *start = (struct start){function, NULL, true};
    int status = start ? create(thread, NULL, begin_thread, start) : ENOMEM;
    if (status != 0)
        free(start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}
