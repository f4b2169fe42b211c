/* The steps of a task, and of waiting for tasks. A task is work, wherever the runtime runs it: the
 * call that it interrupts ends before it, and is entered again after it. */
#pragma once

#include "wrappers/openmp/hand_overs.h"

/* What the thread that runs a task needs to know of its creation. */
struct task_origin {
    uint64_t return_address;
    struct cause creation;
    uint64_t parent; /* The key under which the creating task looks for its children's ends. */
    bool has_dependences;
};

/* False if the task is not recorded. */
bool task_create(struct task_origin *origin, uint64_t return_address, bool has_dependences);

/* An untied task may run in several pieces. `suspended` is the runtime's name for the task that it
 * takes the thread from, if it has one. If this returns false, task_end must not follow. */
bool task_begin(const struct task_origin *origin, bool is_first_piece, const void *suspended);
void task_end(void);

/* That name, for the innermost task of the calling thread. NULL if there is none. */
const void *task_suspended(void);

/* False if the call is not recorded. A group also waits for its tasks' own children. */
bool taskwait_enter(uint64_t return_address, bool is_group);
void taskwait_leave(void);
