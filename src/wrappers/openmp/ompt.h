/* The part of OpenMP's tool interface that mpiprof uses. The values are fixed by the specification,
 * from version 5.0 on. gcc has no header for it. */
#pragma once

#include <stdint.h>

typedef union {
    uint64_t value;
    void *ptr;
} ompt_data_t;

typedef struct {
    ompt_data_t exit_frame, enter_frame;
    int exit_frame_flags, enter_frame_flags;
} ompt_frame_t;

typedef void *ompt_lookup(const char *name);
typedef int ompt_set_callback(int event, void *callback);
typedef int ompt_get_task_info(int ancestor_level, int *flags, ompt_data_t **task,
                               ompt_frame_t **frame, ompt_data_t **parallel, int *thread_num);

typedef struct {
    int (*initialize)(ompt_lookup *lookup, int initial_device, ompt_data_t *tool_data);
    void (*finalize)(ompt_data_t *tool_data);
    ompt_data_t tool_data;
} ompt_start_tool_result_t;

ompt_start_tool_result_t *ompt_start_tool(unsigned omp_version, const char *runtime_version);

enum {
    ompt_callback_parallel_begin = 3,
    ompt_callback_task_create = 5,
    ompt_callback_task_schedule = 6,
    ompt_callback_implicit_task = 7,
    ompt_callback_sync_region_wait = 16,
    ompt_callback_mutex_released = 17,
    ompt_callback_mutex_acquire = 26,
    ompt_callback_mutex_acquired = 27,
};

enum {
    ompt_set_always = 5,
    ompt_scope_begin = 1,
    ompt_parallel_league = 0x40000000,
    ompt_task_initial = 1,
    ompt_task_explicit = 4,
};

enum {
    ompt_sync_region_barrier = 1,
    ompt_sync_region_barrier_implicit = 2,
    ompt_sync_region_taskwait = 5,
    ompt_sync_region_taskgroup = 6,
    ompt_sync_region_reduction = 7,
    ompt_sync_region_barrier_implicit_parallel = 9,
    ompt_sync_region_barrier_teams = 10,
};

enum {
    ompt_mutex_critical = 5,
    ompt_mutex_atomic = 6,
    ompt_mutex_ordered = 7,
};

enum {
    ompt_task_complete = 1,
    ompt_task_yield = 2,
    ompt_task_cancel = 3,
    ompt_task_detach = 4,
    ompt_task_switch = 7,
};
