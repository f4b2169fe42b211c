/* The OMPT tool, for LLVM's runtime and those built on it. A runtime has only one tool, so any
 * other that the process has goes first. */

#include "wrappers/openmp/ompt.h"

#include <stdlib.h>

#include "core/life/recording.h"
#include "core/loader/checker.h"
#include "core/stream/stream.h"
#include "util/libraries.h"
#include "util/text.h"
#include "wrappers/openmp/attach.h"
#include "wrappers/openmp/locks.h"
#include "wrappers/openmp/tasks.h"
#include "wrappers/openmp/teams.h"

#define MAX_OTHER_TOOLS 8

/* A task's data is zero unless it is recorded. An explicit task's points to a struct explicit_task.
 * An implicit task's has this bit, and on the leading thread also the team's address. */
#define IMPLICIT 1

struct explicit_task {
    struct task_origin origin;
    bool has_begun;
};

static struct loaded_object runtime_library;
static ompt_get_task_info *get_task_info;

/* Zero for a call that has ended a function which the runtime called. */
HOT uint64_t program_address(const void *return_address)
{
    return loaded_holds(&runtime_library, (uintptr_t)return_address) ? 0
                                                                     : (uintptr_t)return_address;
}

static void on_parallel_begin(ompt_data_t *task, const void *frame, ompt_data_t *parallel,
                              unsigned asked_threads, int flags, const void *return_address)
{
    (void)task, (void)frame;
    if (asked_threads != 1 && !(flags & ompt_parallel_league))
        parallel->value = team_fork(
            &(struct region){.return_address = program_address(return_address)}, asked_threads);
}

/* A worker's end is told only when its next region begins. The region's own end comes too late as
 * well: by then another thread may have the team's data. */
static void on_implicit_task(int endpoint, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned team_size, unsigned index, int flags)
{
    if (flags & ompt_task_initial || !task)
        return;
    if (endpoint != ompt_scope_begin) {
        if (task->value > IMPLICIT)
            team_join((struct team *)(task->value - IMPLICIT));
    } else if (parallel->value && (index ? share_follow(parallel->value, index)
                                         : share_lead(parallel->value, team_size))) {
        task->value = IMPLICIT | (index ? 0 : (uintptr_t)this_seat->team);
    } else {
        task->value = 0;
    }
}

/* OpenMP 5.0 has one kind for all implicit barriers. At a region's end, its function has returned.
 */
static bool closes_region(int kind)
{
    if (kind != ompt_sync_region_barrier && kind != ompt_sync_region_barrier_implicit)
        return kind == ompt_sync_region_barrier_implicit_parallel;
    ompt_frame_t *frame = NULL;
    return get_task_info(0, NULL, NULL, &frame, NULL, NULL) && frame && !frame->exit_frame.ptr;
}

static void on_wait(int kind, int endpoint, ompt_data_t *parallel, ompt_data_t *task,
                    const void *return_address)
{
    (void)parallel;
    if (!task || !task->value || kind == ompt_sync_region_reduction ||
        kind == ompt_sync_region_barrier_teams)
        return;
    const bool is_for_tasks =
        kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup;
    if (endpoint != ompt_scope_begin) {
        /* The end of an untied task may have been told to the thread that ran its last piece but
         * one. */
        if (UNLIKELY(member_at_work()) && task_suspended())
            task_end();
        (is_for_tasks ? taskwait_leave : barrier_leave)();
    } else if (is_for_tasks) {
        taskwait_enter(program_address(return_address), kind == ompt_sync_region_taskgroup);
    } else if (closes_region(kind)) {
        share_end();
    } else {
        barrier_enter(program_address(return_address));
    }
}

/* Zero for the omp_ locks, which have wrappers. */
static enum thread_call call_of_mutex(int kind)
{
    if (kind == ompt_mutex_ordered)
        return CALL_OMP_ORDERED;
    return kind == ompt_mutex_critical || kind == ompt_mutex_atomic ? CALL_OMP_CRITICAL : 0;
}

static void on_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                       const void *return_address)
{
    (void)hint, (void)implementation;
    if (call_of_mutex(kind))
        lock_enter(call_of_mutex(kind), lock, program_address(return_address));
}

static void on_acquired(int kind, uint64_t lock, const void *return_address)
{
    (void)lock, (void)return_address;
    if (call_of_mutex(kind))
        lock_acquired(call_of_mutex(kind));
}

static void on_released(int kind, uint64_t lock, const void *return_address)
{
    (void)return_address;
    if (call_of_mutex(kind))
        lock_release(lock);
}

static void on_task_create(ompt_data_t *parent, const void *frame, ompt_data_t *task, int flags,
                           int has_dependences, const void *return_address)
{
    (void)frame;
    struct task_origin origin;
    if (!parent || !parent->value || !(flags & ompt_task_explicit) ||
        !task_create(&origin, program_address(return_address), has_dependences))
        return;
    KEEP_ERRNO;
    struct explicit_task *created = task->ptr = malloc(sizeof *created);
    if (created)
        *created = (struct explicit_task){origin};
}

static struct explicit_task *explicit_task_of(const ompt_data_t *task)
{
    return task && !(task->value & IMPLICIT) ? task->ptr : NULL;
}

/* A thread is back in the task that it had left once the runtime names that as the next to run, or
 * as the one that has just run. An untied task may also take the thread from itself. */
static void on_task_schedule(ompt_data_t *prior, int status, ompt_data_t *next)
{
    const bool has_ended =
        status == ompt_task_complete || status == ompt_task_cancel || status == ompt_task_detach;
    if (!has_ended && status != ompt_task_switch && status != ompt_task_yield)
        return;
    const void *suspended = task_suspended();
    if (suspended && (suspended == next || suspended == prior))
        task_end();
    struct explicit_task *task = explicit_task_of(has_ended ? prior : next);
    if (task && has_ended) {
        prior->ptr = NULL;
        free(task);
    } else if (task && suspended != next) {
        task_begin(&task->origin, !task->has_begun, prior);
        task->has_begun = true;
    }
}

static int initialize(ompt_lookup *lookup, int initial_device, ompt_data_t *tool_data)
{
    (void)initial_device, (void)tool_data;
    static const struct {
        int event;
        void *callback;
    } callbacks[] = {
        {ompt_callback_parallel_begin, on_parallel_begin},
        {ompt_callback_implicit_task, on_implicit_task},
        {ompt_callback_sync_region_wait, on_wait},
        {ompt_callback_mutex_acquire, on_acquire},
        {ompt_callback_mutex_acquired, on_acquired},
        {ompt_callback_mutex_released, on_released},
        {ompt_callback_task_create, on_task_create},
        {ompt_callback_task_schedule, on_task_schedule},
    };
    SHIELD;
    ompt_set_callback *set_callback = lookup("ompt_set_callback");
    get_task_info = lookup("ompt_get_task_info");
    if (!set_callback || !get_task_info)
        return false;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++)
        if (set_callback(callbacks[i].event, callbacks[i].callback) != ompt_set_always)
            return false;
    /* A runtime that is linked statically shares its file with the program. */
    struct loaded_object object;
    loaded_refresh();
    if (loaded_find((uintptr_t)lookup, &object) && is_openmp_file(object.name))
        runtime_library = object;
    return true;
}

static void finalize(ompt_data_t *tool_data)
{
    (void)tool_data;
}

struct other_tools {
    __typeof__(ompt_start_tool) *later[MAX_OTHER_TOOLS]; /* The earlier ones have been asked. */
    size_t later_count;
    bool any, has_runtime;
};

/* The runtime's own definition only looks further. */
static void find_other_tools(void *argument)
{
    struct other_tools *tools = argument;
    bool is_later = false;
    LOADED_EACH (object) {
        void *start = dynamic_address(object, "ompt_start_tool");
        if (dynamic_is_own(object)) {
            is_later = true;
        } else if (openmp_is_llvm(object)) {
            tools->has_runtime = true;
        } else if (start) {
            tools->any = true;
            if (is_later && tools->later_count < MAX_OTHER_TOOLS)
                tools->later[tools->later_count++] = start;
        }
    }
}

static bool has_tool_libraries(void)
{
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return libraries && *libraries;
}

/* Under ThreadSanitizer, the runtime loads a tool by itself. */
EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned omp_version, const char *runtime_version)
{
    static ompt_start_tool_result_t own = {initialize, finalize};
    SHIELD;
    struct other_tools tools = {0};
    loaded_hold(find_other_tools, &tools);
    for (size_t i = 0; i < tools.later_count; i++) {
        ompt_start_tool_result_t *other = tools.later[i](omp_version, runtime_version);
        if (other)
            return other;
    }
    return has_tool_libraries() || checker_name() || !openmp_is_wanted() ? NULL : &own;
}

static void explain_absence(void)
{
    if (get_task_info || !threads_recorded_from_ticks)
        return;
    struct other_tools tools = {0};
    loaded_hold(find_other_tools, &tools);
    const char *use = getenv("OMP_TOOL");
    if (tools.has_runtime && use && text_choice(use, WORDS("disabled")) == 0)
        stream_put_note("OpenMP's constructs were not recorded, because OMP_TOOL is disabled.");
    else if (tools.has_runtime && (tools.any || has_tool_libraries()))
        stream_put_note("OpenMP's constructs were not recorded, because the runtime takes only one "
                        "OMPT tool, and the program or OMP_TOOL_LIBRARIES has another.");
}

__attribute__((constructor)) static void listen_for_end(void)
{
    recording_end_listener = explain_absence;
}
