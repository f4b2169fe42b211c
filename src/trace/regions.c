#include "trace/regions.h"

#include <string.h>

#include "util/common.h"

/* Bounds the memory that a begin without an end, in a loop, can take. */
#define MAX_STACKED 16384

void regions_init(struct regions *regions)
{
    *regions = (struct regions){
        .states = TABLE_OF(struct region_state, 1),
        .stack = ARRAY_OF(uint64_t),
    };
}

void regions_free(struct regions *regions)
{
    table_free(&regions->states);
    array_free(&regions->stack);
}

void regions_copy(struct regions *copy, const struct regions *regions)
{
    bool whole = table_copy(&copy->states, &regions->states);
    ARRAY_EACH (const uint64_t, identity, &regions->stack)
        whole = whole && array_push(&copy->stack, identity);
    if (!whole)
        regions_free(copy);
    copy->last_ticks = regions->last_ticks;
}

uint64_t regions_innermost(const struct regions *regions)
{
    const uint64_t *top = array_last(&regions->stack);
    return top ? *top : 0;
}

bool regions_first_visit(struct regions *regions)
{
    const uint64_t *top = array_last(&regions->stack);
    struct region_state *state = top ? table_find(&regions->states, top) : NULL;
    if (!state || state->visited_call == state->total.calls)
        return false;
    state->visited_call = state->total.calls;
    return true;
}

/* NULL without memory. */
HOT struct region_state *state_of(struct regions *regions, uint64_t identity)
{
    uint16_t *guess = &regions->guesses[identity % COUNT_OF(regions->guesses)];
    struct region_state *states = regions->states.entries.items;
    if (LIKELY(*guess < regions->states.entries.count && states[*guess].total.identity == identity))
        return &states[*guess];
    struct region_state *state = table_get(&regions->states, &(uint64_t){identity});
    if (state)
        *guess = (uint16_t)(state - (struct region_state *)regions->states.entries.items);
    return state;
}

HOT void advance(struct regions *regions, uint64_t ticks)
{
    if (ticks <= regions->last_ticks)
        return;
    const uint64_t *stack = regions->stack.items;
    const size_t depth = regions->stack.count;
    struct region_state *state = depth ? state_of(regions, stack[depth - 1]) : NULL;
    if (state)
        state->total.self_ticks += ticks - regions->last_ticks;
    regions->last_ticks = ticks;
}

void regions_begin(struct regions *regions, uint64_t identity, uint64_t ticks, bool early)
{
    advance(regions, ticks);
    struct region_state *state = state_of(regions, identity);
    if (!state)
        return;
    state->total.calls++;
    state->early += early;
    if (state->depth++ == 0)
        state->since_ticks = regions->last_ticks;
    struct array *stack = &regions->stack;
    if (LIKELY(stack->count < MIN(stack->capacity, MAX_STACKED)))
        ((uint64_t *)stack->items)[stack->count++] = identity;
    else if (stack->count == MAX_STACKED || !array_push(stack, &(uint64_t){identity}))
        state->unstacked++;
}

void regions_begin_paused(struct regions *regions, uint64_t identity, uint64_t ticks, bool early)
{
    regions_begin(regions, identity, ticks, early);
    struct region_state *state = table_find(&regions->states, &identity);
    if (state) {
        state->total.calls--;
        state->uncounted++;
        state->paused_at_ticks = regions->last_ticks;
    }
}

/* Takes the region's latest instance off the stack. True if another lay above it. */
static bool unstack(struct array *stack, uint64_t identity)
{
    uint64_t *identities = stack->items;
    size_t place = --stack->count;
    if (LIKELY(identities[place] == identity))
        return false;
    while (identities[place] != identity)
        place--;
    memmove(&identities[place], &identities[place + 1], (stack->count - place) * sizeof identity);
    return true;
}

void regions_end(struct regions *regions, uint64_t identity, uint64_t ticks)
{
    advance(regions, ticks);
    struct region_state *state = state_of(regions, identity);
    if (!state)
        return;
    if (!state->depth) {
        state->total.unopened++;
        return;
    }
    if (state->unstacked)
        state->unstacked--;
    else
        state->total.crossed += unstack(&regions->stack, identity);
    if (state->uncounted &&
        (state->uncounted == state->depth || regions->last_ticks == state->paused_at_ticks)) {
        state->uncounted--;
        state->total.calls +=
            regions->last_ticks > (state->depth == 1 ? state->since_ticks : state->paused_at_ticks);
    }
    if (--state->depth == 0)
        state->total.ticks += regions->last_ticks - state->since_ticks;
    state->early = MIN(state->early, state->depth);
}

void regions_close_all(struct regions *regions, uint64_t ticks)
{
    advance(regions, ticks);
    regions->stack.count = 0;
    TABLE_EACH (struct region_state, state, &regions->states) {
        if (state->depth)
            state->total.ticks += regions->last_ticks - state->since_ticks;
        state->total.unclosed += state->depth - state->early;
        state->total.calls += regions->last_ticks > state->since_ticks ? state->uncounted : 0;
        state->depth = state->unstacked = state->early = state->uncounted = 0;
    }
}
