#include "wrappers/openmp/gomp.h"

#include <alloca.h>
#include <stddef.h>
#include <stdlib.h>

#include "core/stream/stream.h"
#include "wrappers/openmp/locks.h"
#include "wrappers/openmp/tasks.h"
#include "wrappers/openmp/teams.h"

/* The places of arguments. Regions and tasks begin alike. */
enum {
    FUNCTION,
    DATA,
    REGION_THREADS,
    TASK_COPIER = REGION_THREADS,
    TASK_SIZE,
    TASK_ALIGNMENT,
    TASKLOOP_FLAGS,
    TASK_FLAGS,
};

/* From gcc's gomp-constants.h. */
enum {
    TASK_DEPEND = 1 << 3,
    TASK_NOGROUP = 1 << 11,
    TASK_REDUCTION = 1 << 12,
    TASK_DETACH = 1 << 13,
};

#define MAX_STACK_TASK_BYTES 256

/* With no data on its stack, the caller may have jumped here, and left only its own caller's
 * address. The outlined function is named after it, and has the construct's line too. */
static uint64_t site_of(const uintptr_t *arguments, uint64_t return_address)
{
    return arguments[DATA] ? return_address : arguments[FUNCTION] + 1;
}

/* A barrier or a task belongs to the innermost team, which may be of one thread. */
HOT bool is_in_team(const struct wrapped *wrapped)
{
    return this_member && wrapped->runtime.num_threads() > 1;
}

HOT void run_outlined(void (*function)(void *), void *data)
{
    const uintptr_t outer = this_thread.outlined;
    this_thread.outlined = (uintptr_t)function;
    function(data);
    this_thread.outlined = outer;
}

static void run_share(void *ticket)
{
    const struct region *region = region_of((uintptr_t)ticket);
    const struct runtime *runtime = region->runtime;
    void (*const function)(void *) = region->function;
    void *const data = region->data;
    const uint32_t index = (uint32_t)runtime->thread_num();
    const bool is_recorded = index
                                 ? share_follow((uintptr_t)ticket, index)
                                 : share_lead((uintptr_t)ticket, (uint32_t)runtime->num_threads());
    run_outlined(function, data);
    if (is_recorded)
        share_end();
}

/* Makes the arguments lead to run_share, and returns the ticket. Zero if it leaves them alone. */
HOT uint64_t fork_team(uintptr_t *arguments, const struct wrapped *wrapped, uint64_t return_address,
                       void *first_word)
{
    const uint32_t clause = (uint32_t)arguments[REGION_THREADS];
    const uint32_t size = clause ? clause : (uint32_t)wrapped->runtime.max_threads();
    if (size == 1)
        return 0;
    const uint64_t ticket = team_fork(
        &(struct region){first_word, (void (*)(void *))arguments[FUNCTION], (void *)arguments[DATA],
                         &wrapped->runtime, site_of(arguments, return_address)},
        size);
    if (ticket) {
        arguments[FUNCTION] = (uintptr_t)run_share;
        arguments[DATA] = ticket;
    }
    return ticket;
}

HOT uintptr_t run_region(const uintptr_t *arguments, const struct wrapped *wrapped, uint64_t ticket)
{
    const uintptr_t result = call_wide(wrapped, arguments);
    if (ticket)
        team_join(region_of(ticket)->team);
    return result;
}

static uintptr_t parallel(uintptr_t *arguments, const struct wrapped *wrapped, uint64_t caller)
{
    return run_region(arguments, wrapped, fork_team(arguments, wrapped, caller, NULL));
}

/* libgomp reads the first word of the data, so the ticket must be a plain address. */
static uintptr_t parallel_reductions(uintptr_t *arguments, const struct wrapped *wrapped,
                                     uint64_t caller)
{
    const uint64_t ticket = fork_team(arguments, wrapped, caller, *(void **)arguments[DATA]);
    if (ticket)
        arguments[DATA] = (uintptr_t)region_of(ticket);
    return run_region(arguments, wrapped, ticket);
}

/* Code from before gcc 4.9 calls the outlined function itself, and then GOMP_parallel_end. */
static uintptr_t parallel_start(uintptr_t *arguments, const struct wrapped *wrapped,
                                uint64_t caller)
{
    const uint64_t ticket = fork_team(arguments, wrapped, caller, NULL);
    const uintptr_t result = call_wide(wrapped, arguments);
    if (ticket && share_lead(ticket, (uint32_t)wrapped->runtime.num_threads()))
        this_seat->team->split_level = wrapped->runtime.level();
    return result;
}

static uintptr_t parallel_end(uintptr_t unused, const struct wrapped *wrapped, uint64_t caller)
{
    (void)caller;
    struct team *team = member_at_work() ? this_seat->team : NULL;
    if (!team || this_seat != team->seats || team->split_level != wrapped->runtime.level())
        return call_narrow(wrapped, unused);
    share_end();
    const uintptr_t result = call_narrow(wrapped, unused);
    team_join(team);
    return result;
}

static uintptr_t barrier(uintptr_t argument, const struct wrapped *wrapped, uint64_t caller)
{
    if (!is_in_team(wrapped) || !barrier_enter(caller))
        return call_narrow(wrapped, argument);
    const uintptr_t result = call_narrow(wrapped, argument);
    barrier_leave();
    return result;
}

/* The first thread gets NULL at once, and comes to the barrier in GOMP_single_copy_end. */
static uintptr_t single_copy_start(uintptr_t unused, const struct wrapped *wrapped, uint64_t caller)
{
    if (!is_in_team(wrapped) || !barrier_enter(caller))
        return call_narrow(wrapped, unused);
    const uintptr_t data = call_narrow(wrapped, unused);
    (data ? barrier_leave : barrier_withdraw)();
    return data;
}

HOT uintptr_t acquire(enum thread_call call, uint64_t key, uintptr_t argument,
                      const struct wrapped *wrapped, uint64_t caller)
{
    if (!this_member || !key || !lock_enter(call, key, caller))
        return call_narrow(wrapped, argument);
    const uintptr_t result = call_narrow(wrapped, argument);
    lock_acquired(call);
    return result;
}

HOT uintptr_t release(uint64_t key, uintptr_t argument, const struct wrapped *wrapped)
{
    if (this_member)
        lock_release(key);
    return call_narrow(wrapped, argument);
}

/* Defines the wrappers `name`_start and `name`_end. */
#define EXCLUSION(name, call, key)                                                                 \
    static uintptr_t name##_start(uintptr_t argument, const struct wrapped *wrapped,               \
                                  uint64_t caller)                                                 \
    {                                                                                              \
        return acquire(call, (uintptr_t)(key), argument, wrapped, caller);                         \
    }                                                                                              \
    static uintptr_t name##_end(uintptr_t argument, const struct wrapped *wrapped,                 \
                                uint64_t caller)                                                   \
    {                                                                                              \
        (void)caller;                                                                              \
        return release((uintptr_t)(key), argument, wrapped);                                       \
    }

/* A runtime has one lock for critical sections without a name, and one for atomic updates that the
 * processor cannot do. Any two addresses of its own will do as their keys. */
EXCLUSION(critical, CALL_OMP_CRITICAL, wrapped->runtime.level)
EXCLUSION(atomic, CALL_OMP_CRITICAL, wrapped->runtime.thread_num)
EXCLUSION(named_critical, CALL_OMP_CRITICAL, argument)
EXCLUSION(ordered, CALL_OMP_ORDERED, is_in_team(wrapped) ? this_seat->team : NULL)
EXCLUSION(lock, CALL_OMP_LOCK, argument)

static uintptr_t test_lock(uintptr_t lock, const struct wrapped *wrapped, uint64_t caller)
{
    const uintptr_t result = call_narrow(wrapped, lock);
    if ((int)result && lock_enter(CALL_OMP_LOCK, lock, caller))
        lock_acquired(CALL_OMP_LOCK);
    return result;
}

HOT uintptr_t wait_for_tasks(uintptr_t argument, const struct wrapped *wrapped, uint64_t caller,
                             bool is_group)
{
    if (!is_in_team(wrapped) || !taskwait_enter(caller, is_group))
        return call_narrow(wrapped, argument);
    const uintptr_t result = call_narrow(wrapped, argument);
    taskwait_leave();
    return result;
}

static uintptr_t taskwait(uintptr_t argument, const struct wrapped *wrapped, uint64_t caller)
{
    return wait_for_tasks(argument, wrapped, caller, false);
}

static uintptr_t taskgroup_end(uintptr_t argument, const struct wrapped *wrapped, uint64_t caller)
{
    return wait_for_tasks(argument, wrapped, caller, true);
}

/* This is put in front of a task's data, and libgomp copies the two together. */
struct task_header {
    /* libgomp takes these for the data's first words. It stores a detached task's event in the
     * first, or a loop's bounds in the first two, and finds a loop's reductions in the third. */
    uintptr_t words[3];
    uint32_t stored_words;
    uint32_t data_offset;
    void (*function)(void *data);
    struct task_origin origin;
};

/* What is given to libgomp instead, if the program has a function that copies the data. */
struct task_source {
    struct task_header header;
    void (*copier)(void *copy, void *data);
    void *data;
    bool is_detached;
};

static void run_task(void *block)
{
    const struct task_header *header = block;
    uintptr_t *data = (uintptr_t *)((char *)block + header->data_offset);
    for (uint32_t i = 0; i < header->stored_words; i++)
        data[i] = header->words[i];
    const bool is_recorded = task_begin(&header->origin, true, NULL);
    run_outlined(header->function, data);
    if (is_recorded)
        task_end();
}

static void copy_task(void *block, void *from)
{
    const struct task_source *source = from;
    struct task_header *header = block;
    *header = source->header;
    if (source->is_detached) {
        *(uintptr_t *)source->data = header->words[0];
        header->stored_words = 0;
    }
    source->copier((char *)block + header->data_offset, source->data);
}

static void *allocate_block(size_t alignment, size_t size)
{
    KEEP_ERRNO;
    void *block;
    return posix_memalign(&block, alignment, size) == 0 ? block : NULL;
}

static void warn_of_depth(void)
{
    SHIELD;
    if (FIRST_TIME())
        stream_put_note(
            "OpenMP tasks that ran at once were nested %d deep. To spare the stack, deeper ones "
            "were not counted, and their time went to the task around them.",
            MAX_SPAWN_DEPTH);
}

/* Makes the call with the header in front of the data. libgomp may run the task at once, and that
 * its own tasks, so this takes no more of the stack than it must. */
HOT uintptr_t spawn(uintptr_t *arguments, const struct wrapped *wrapped, struct task_header *header,
                    bool is_detached)
{
    void *data = (void *)arguments[DATA];
    const size_t size = arguments[TASK_SIZE];
    const size_t alignment = MAX(arguments[TASK_ALIGNMENT], _Alignof(struct task_header));
    const size_t offset = (sizeof *header + alignment - 1) & ~(alignment - 1);
    header->function = (void (*)(void *))arguments[FUNCTION];
    header->data_offset = (uint32_t)offset;

    void *allocated = NULL;
    char *block = NULL;
    if (arguments[TASK_COPIER]) {
        block = alloca(sizeof(struct task_source));
        *(struct task_source *)block = (struct task_source){
            *header, (void (*)(void *, void *))arguments[TASK_COPIER], data, is_detached};
        arguments[TASK_COPIER] = (uintptr_t)copy_task;
    } else {
        if (offset + size <= MAX_STACK_TASK_BYTES && alignment <= _Alignof(max_align_t))
            block = alloca(offset + size);
        else if (!(block = allocated = allocate_block(alignment, offset + size)))
            return call_wide(wrapped, arguments);
        *(struct task_header *)block = *header;
        if (size)
            memcpy(block + offset, data, size);
    }
    arguments[FUNCTION] = (uintptr_t)run_task;
    arguments[DATA] = (uintptr_t)block;
    arguments[TASK_SIZE] = offset + size;
    arguments[TASK_ALIGNMENT] = alignment;
    if (UNLIKELY(++spawn_depth == MAX_SPAWN_DEPTH))
        warn_of_depth();
    const uintptr_t result = call_wide(wrapped, arguments);
    spawn_depth--;
    if (allocated)
        free(allocated);
    return result;
}

static uintptr_t task(uintptr_t *arguments, const struct wrapped *wrapped, uint64_t caller)
{
    const uintptr_t flags = arguments[TASK_FLAGS];
    const bool is_detached = flags & TASK_DETACH && arguments[DATA];
    struct task_header header = {.stored_words = is_detached};
    if (!is_in_team(wrapped) ||
        !task_create(&header.origin, site_of(arguments, caller), flags & TASK_DEPEND))
        return call_wide(wrapped, arguments);
    return spawn(arguments, wrapped, &header, is_detached);
}

/* Unless it has no group, the call creates the tasks and then waits for them. */
static uintptr_t taskloop(uintptr_t *arguments, const struct wrapped *wrapped, uint64_t caller)
{
    const uintptr_t flags = arguments[TASKLOOP_FLAGS];
    struct task_header header = {.stored_words = 2};
    if (!is_in_team(wrapped) || !task_create(&header.origin, caller, false))
        return call_wide(wrapped, arguments);
    if (flags & TASK_REDUCTION)
        header.words[2] = ((const uintptr_t *)arguments[DATA])[2];
    const bool waits = !(flags & TASK_NOGROUP) && taskwait_enter(caller, true);
    const uintptr_t result = spawn(arguments, wrapped, &header, false);
    if (waits)
        taskwait_leave();
    return result;
}

const struct wrapper construct_wrappers[] = {
    {"GOMP_parallel", .region = parallel},
    {"GOMP_parallel_sections", .region = parallel},
    {"GOMP_parallel_loop_static", .region = parallel},
    {"GOMP_parallel_loop_dynamic", .region = parallel},
    {"GOMP_parallel_loop_guided", .region = parallel},
    {"GOMP_parallel_loop_runtime", .region = parallel},
    {"GOMP_parallel_loop_nonmonotonic_dynamic", .region = parallel},
    {"GOMP_parallel_loop_nonmonotonic_guided", .region = parallel},
    {"GOMP_parallel_loop_nonmonotonic_runtime", .region = parallel},
    {"GOMP_parallel_loop_maybe_nonmonotonic_runtime", .region = parallel},
    {"GOMP_parallel_reductions", .region = parallel_reductions},
    {"GOMP_parallel_start", .region = parallel_start},
    {"GOMP_parallel_sections_start", .region = parallel_start},
    {"GOMP_parallel_loop_static_start", .region = parallel_start},
    {"GOMP_parallel_loop_dynamic_start", .region = parallel_start},
    {"GOMP_parallel_loop_guided_start", .region = parallel_start},
    {"GOMP_parallel_loop_runtime_start", .region = parallel_start},
    {"GOMP_parallel_end", parallel_end},
    {"GOMP_barrier", barrier},
    {"GOMP_barrier_cancel", barrier},
    {"GOMP_loop_end", barrier},
    {"GOMP_loop_end_cancel", barrier},
    {"GOMP_sections_end", barrier},
    {"GOMP_sections_end_cancel", barrier},
    {"GOMP_workshare_task_reduction_unregister", barrier},
    {"GOMP_single_copy_start", single_copy_start},
    {"GOMP_single_copy_end", barrier},
    {"GOMP_critical_start", critical_start},
    {"GOMP_critical_end", critical_end},
    {"GOMP_critical_name_start", named_critical_start},
    {"GOMP_critical_name_end", named_critical_end},
    {"GOMP_atomic_start", atomic_start},
    {"GOMP_atomic_end", atomic_end},
    {"GOMP_ordered_start", ordered_start},
    {"GOMP_ordered_end", ordered_end},
    {"GOMP_task", .task = task},
    {"GOMP_taskloop", .task = taskloop},
    {"GOMP_taskloop_ull", .task = taskloop},
    {"GOMP_taskwait", taskwait},
    {"GOMP_taskwait_depend", taskwait},
    {"GOMP_taskgroup_end", taskgroup_end},
    {0},
};

const struct wrapper lock_wrappers[] = {
    {"omp_set_lock", lock_start},
    {"omp_set_lock_", lock_start},
    {"omp_set_nest_lock", lock_start},
    {"omp_set_nest_lock_", lock_start},
    {"omp_unset_lock", lock_end},
    {"omp_unset_lock_", lock_end},
    {"omp_unset_nest_lock", lock_end},
    {"omp_unset_nest_lock_", lock_end},
    {"omp_test_lock", test_lock},
    {"omp_test_lock_", test_lock},
    {"omp_test_nest_lock", test_lock},
    {"omp_test_nest_lock_", test_lock},
    {0},
};
