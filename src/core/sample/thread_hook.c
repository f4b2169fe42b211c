#include "core/sample/thread_hook.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#if __GLIBC_PREREQ(2, 28)
#include <threads.h>
#endif

#include "core/loader/checker.h"
#include "core/loader/dynamic.h"
#include "core/loader/loaded.h"
#include "core/process/clock.h"
#include "core/process/task_status.h"
#include "core/sample/signal_stack.h"
#include "core/sync/thread_sync.h"
#include "util/files.h"

/* What the recorder may need below the application's deepest frame. */
#define STACK_RESERVE_BYTES (64U << 10)

/* What a new thread is to do. They are used again and never freed, since a thread's first call of
 * the allocator reserves 64 MiB of addresses for it. */
struct start {
    struct start *next;
    bool is_taken;
    bool is_worker;    /* An OpenMP runtime starts it for a team. */
    pid_t internal_id; /* An internal thread keeps its start until it ends. */
    void *function, *argument;
    struct creation creation;
};

static struct start *starts;
static void (*announce)(void);

/* Never more than there are. */
static unsigned internal_threads;

static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                  void *argument)
{
    static void *next;
    __typeof__(pthread_create) *found = next_in_line(&next, "pthread_create");
    return found ? found(thread, attributes, function, argument) : EAGAIN;
}

static struct start *take_start(void *function, void *argument)
{
    struct start *start = PUBLISHED(starts);
    while (start && __atomic_exchange_n(&start->is_taken, true, __ATOMIC_ACQUIRE))
        start = start->next;
    if (!start) {
        SHIELD;
        if (!(start = malloc(sizeof *start)))
            return NULL;
        *start = (struct start){PUBLISHED(starts), .is_taken = true};
        while (!__atomic_compare_exchange_n(&starts, &start->next, start, true, __ATOMIC_RELEASE,
                                            __ATOMIC_ACQUIRE)) {
        }
    }
    start->function = function;
    start->argument = argument;
    start->is_worker = this_thread.sync_call == CALL_OMP_FORK;
    return start;
}

static void give_back(struct start *start)
{
    PUBLISH(start->internal_id, 0);
    PUBLISH(start->is_taken, false);
}

static void end_internal(void *start)
{
    __atomic_sub_fetch(&internal_threads, 1, __ATOMIC_SEQ_CST);
    give_back(start);
}

/* The program's profiling signals are kept from threads that sleep. See core/sample/sample_taker.c.
 */
static void *begin_internal(void *taken)
{
    struct start *start = taken;
    void *result;
    sigset_t profiling;
    sigemptyset(&profiling);
    sigaddset(&profiling, SIGPROF);
    sigaddset(&profiling, SIGVTALRM);
    pthread_sigmask(SIG_BLOCK, &profiling, NULL);
    this_thread.internal = this_thread.is_hooked = true;
    this_thread.born_ticks = is_recording() ? clock_ticks() : 0;
    PUBLISH(start->internal_id, system_thread_id());
    __atomic_add_fetch(&internal_threads, 1, __ATOMIC_SEQ_CST);
    pthread_cleanup_push(end_internal, start);
    result = ((void *(*)(void *))start->function)(start->argument);
    pthread_cleanup_pop(true);
    return result;
}

/* Returns the function to run, and its argument. */
static void *adopt_thread(struct start *start, void **argument)
{
    void *function = start->function;
    *argument = start->argument;
    this_thread.sync_call = start->is_worker ? CALL_OMP_IDLE : 0;
    thread_sync_begin_life(start->creation);
    give_back(start);
    this_thread.is_hooked = true;
    this_thread.born_ticks = is_recording() ? clock_ticks() : 0;
    signal_stack_provide();
    if (PUBLISHED(announce))
        announce();
    return function;
}

static void *begin_thread(void *start)
{
    void *argument;
    void *(*function)(void *) = adopt_thread(start, &argument);
    return function(argument);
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
    struct start *start = checker_name() ? NULL : take_start(function, argument);
    if (!start)
        return create(thread, attributes, function, argument);
    /* Inside a call it may also be a callback that starts a thread, such as OpenMP's. */
    const bool internal = this_thread.internal || this_thread.starting ||
                          (this_thread.frame && is_mpi_code((uintptr_t)function));
    if (!internal)
        start->creation =
            thread_sync_create((uintptr_t)function, (uintptr_t)__builtin_return_address(0));
    pthread_attr_t larger;
    const int status = create(thread, with_larger_stack(attributes, &larger),
                              internal ? begin_internal : begin_thread, start);
    if (status != 0)
        give_back(start);
    return status;
}

#if __GLIBC_PREREQ(2, 28)
static int begin_standard_thread(void *start)
{
    void *argument;
    const thrd_start_t function = adopt_thread(start, &argument);
    return function(argument);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EXPORT int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    static void *next;
    __typeof__(thrd_create) *real = next_in_line(&next, "thrd_create");
    struct start *start = checker_name() ? NULL : take_start(function, argument);
    if (!start)
        return real(thread, function, argument);
    start->creation =
        thread_sync_create((uintptr_t)function, (uintptr_t)__builtin_return_address(0));
    const int status = real(thread, begin_standard_thread, start);
    if (status != thrd_success)
        give_back(start);
    return status;
}
#endif

void thread_hook_announce_to(void (*listener)(void))
{
    PUBLISH(announce, listener);
}

struct table threads_of_process(void)
{
    struct table threads = TABLE_OF(uint64_t, 1);
    FOLDER_EACH (task, "/proc/self/task")
        if (task->d_name[0] != '.')
            table_get(&threads, &(uint64_t){strtoull(task->d_name, NULL, 10)});
    return threads;
}

/* The sampler's handler needs thread-local storage, which a raw clone and the kernel's workers
 * lack. glibc gives each of its threads a list of robust locks. */
bool is_application_thread(pid_t thread_id)
{
    const struct start *start = PUBLISHED(starts);
    while (start && PUBLISHED(start->internal_id) != thread_id)
        start = start->next;
    void *list = NULL;
    return !start && syscall(SYS_get_robust_list, thread_id, &list, &(size_t){0}) == 0 && list;
}

unsigned application_threads(void)
{
    const unsigned before = __atomic_load_n(&internal_threads, __ATOMIC_SEQ_CST);
    const unsigned all = (unsigned)task_status_read().threads;
    const unsigned after = __atomic_load_n(&internal_threads, __ATOMIC_SEQ_CST);
    return all - MIN(all, MIN(before, after));
}

/* A checker must hear of it, and may stand ahead of this library. */
int internal_thread_create(pthread_t *thread, void *(*function)(void *))
{
    __typeof__(create) *creator =
        checker_name() ? (__typeof__(create) *)dlsym(dlopen(NULL, RTLD_LAZY), "pthread_create")
                       : create;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct start *start = take_start(function, NULL);
    const int status = start ? creator(thread, NULL, begin_internal, start) : ENOMEM;
    if (start && status != 0)
        give_back(start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}
