#include "bindings/marks/open_ranges.h"

#include <string.h>

#include "core/annotate/names.h"
#include "core/record/own_rank.h"

#define MAX_DEPTH 128
#define PAIR_SLOTS 65536
#define MAX_TRIES 64
#define RANK_SHIFT 40

static _Thread_local struct {
    size_t depth;
    size_t dropped; /* Those beyond the greatest depth are not recorded. */
    struct {
        const void *owner;
        mpiprof_handle name;
    } ranges[MAX_DEPTH];
} stack;

static struct pair {
    uint64_t id; /* Zero while it is free. */
    mpiprof_handle name;
} pairs[PAIR_SLOTS];

void range_push(const void *owner, mpiprof_handle name)
{
    if (stack.depth == MAX_DEPTH) {
        stack.dropped++;
        return;
    }
    stack.ranges[stack.depth].owner = owner;
    stack.ranges[stack.depth++].name = name;
    mpiprof_enter(name);
}

void range_pop(const void *owner)
{
    if (stack.dropped) {
        stack.dropped--;
        return;
    }
    size_t after = stack.depth;
    while (after && stack.ranges[after - 1].owner != owner)
        after--;
    if (!after)
        return;
    mpiprof_leave(stack.ranges[after - 1].name);
    memmove(&stack.ranges[after - 1], &stack.ranges[after],
            (stack.depth-- - after) * sizeof *stack.ranges);
}

/* A pair could end on another rank, so ids differ among ranks. */
uint64_t range_start(mpiprof_handle name)
{
    static uint64_t serial;
    for (int tries = 0; mpiprof_folder() && tries < MAX_TRIES; tries++) {
        const uint64_t id = ((uint64_t)mpiprof_own_rank() << RANK_SHIFT) +
                            __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
        struct pair *pair = &pairs[id % PAIR_SLOTS];
        if (__atomic_compare_exchange_n(&pair->id, &(uint64_t){0}, id, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            PUBLISH(pair->name, name);
            mpiprof_begin_id(name->text, id, NULL);
            return id;
        }
    }
    return 0;
}

void range_end(uint64_t id)
{
    struct pair *pair = &pairs[id % PAIR_SLOTS];
    mpiprof_handle name = PUBLISHED(pair->name);
    uint64_t expected = id;
    if (id && name &&
        __atomic_compare_exchange_n(&pair->id, &expected, 0, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED))
        mpiprof_end_id(name->text, id, NULL);
}
