#include "wrappers/openmp/tasks.h"

#include "wrappers/openmp/teams.h"

struct running_task {
    struct omp_call interrupted;
    struct site *site, *outer_site;
    uint64_t begin_ticks, excluded_ticks;
    uint64_t parent;
    const void *suspended;
    bool is_first_piece;
    bool has_taken_worker;
};

/* No lock has an odd address. */
static uint64_t key_of_running_task(const struct member *member)
{
    return (uintptr_t)member + 2 * member->tasks.count + 1;
}

static uint64_t key_of_any_task(const struct seat *seat)
{
    return (uintptr_t)seat->team + 1;
}

static struct cause find_end(const struct member *member, const struct omp_call *call, uint64_t key)
{
    return hand_overs_find(&member->hand_overs, key, call->enter_ticks, member->exit_ticks);
}

static struct cause find_child_end(const struct member *member, const struct omp_call *call)
{
    return find_end(member, call, call->key);
}

static struct cause find_any_end(const struct member *member, const struct omp_call *call)
{
    const struct cause child = find_child_end(member, call);
    const struct cause any = find_end(member, call, key_of_any_task(call->seat));
    return any.ticks > child.ticks ? any : child;
}

bool task_create(struct task_origin *origin, uint64_t return_address, bool has_dependences)
{
    struct member *member = member_at_work();
    if (!member)
        return false;
    const uint64_t now = member_now(member);
    member_catch_up(member, now, false);
    *origin = (struct task_origin){member_site(member, return_address)->return_address,
                                   member_cause(member, now), key_of_running_task(member),
                                   has_dependences};
    return true;
}

static struct running_task *push_task(struct array *tasks)
{
    if (LIKELY(tasks->count < tasks->capacity))
        return (struct running_task *)tasks->items + tasks->count++;
    SHIELD;
    tasks->item_size = sizeof(struct running_task);
    return array_push(tasks, NULL);
}

bool task_begin(const struct task_origin *origin, bool is_first_piece, const void *suspended)
{
    if (!this_seat || this_thread.frame || !is_recording())
        return false;
    const bool takes_worker = !this_member;
    struct member *member = takes_worker ? worker_take(this_seat) : this_member;
    if (UNLIKELY(!member))
        return false;
    struct running_task *task = push_task(&member->tasks);
    if (UNLIKELY(!task)) {
        recording_fail("out of memory");
        return false;
    }
    task->site = member_site(member, origin->return_address);
    task->interrupted.id = 0;
    task->begin_ticks = member_now(member);
    if (member->call->id) {
        task->interrupted = *member->call;
        member->call->cause = origin->creation;
        member->call->find_cause = origin->has_dependences ? find_any_end : NULL;
        member_leave(member, task->begin_ticks, FLAG_UNTIL_TASK);
        task->begin_ticks = member->exit_ticks;
    }
    task->outer_site = member->enclosing;
    task->excluded_ticks = member->excluded_ticks;
    task->parent = origin->parent;
    task->suspended = suspended;
    task->is_first_piece = is_first_piece;
    task->has_taken_worker = takes_worker;
    member->enclosing = task->site;
    return true;
}

void task_end(void)
{
    struct member *member = member_after_work();
    if (UNLIKELY(!member || !member->tasks.count))
        return;
    struct running_task *task = (struct running_task *)member->tasks.items + --member->tasks.count;
    const uint64_t read_ticks = member_now(member);
    const uint64_t now = MAX(read_ticks, task->begin_ticks);
    const uint64_t ticks = unpaused_between(task->begin_ticks, now);
    const uint64_t own_ticks = ticks - MIN(member->excluded_ticks - task->excluded_ticks, ticks);
    member->excluded_ticks += own_ticks;
    member->enclosing = task->outer_site;
    sums_add(site_sums(task->site, CALL_OMP_TASK),
             task->is_first_piece && counts_as_call(task->begin_ticks, now), 0, own_ticks);
    member_span(member, CALL_OMP_TASK, task->site, task->begin_ticks, now);
    if (task->interrupted.id) {
        task->interrupted.is_event = false;
        task->interrupted.is_resumed = true;
        member_enter(member, task->interrupted, now);
    } else {
        member_catch_up(member, now, false);
    }
    const struct cause end = member_cause(member, now);
    hand_overs_show(&member->hand_overs, key_of_any_task(this_seat), end);
    hand_overs_show(&member->hand_overs, task->parent, end);
    if (task->has_taken_worker)
        worker_give_back(this_seat);
}

const void *task_suspended(void)
{
    const struct running_task *task = this_member ? array_last(&this_member->tasks) : NULL;
    return task ? task->suspended : NULL;
}

bool taskwait_enter(uint64_t return_address, bool is_group)
{
    struct member *member = member_at_work();
    if (!member)
        return false;
    const struct omp_call call = {CALL_OMP_TASKWAIT, .site = member_site(member, return_address),
                                  .seat = this_seat, .key = key_of_running_task(member),
                                  .find_cause = is_group ? find_any_end : find_child_end};
    member_enter(member, call, member_now(member));
    return true;
}

void taskwait_leave(void)
{
    struct member *member = member_in(CALL_OMP_TASKWAIT);
    if (member)
        member_leave(member, clock_ticks(), 0);
}
