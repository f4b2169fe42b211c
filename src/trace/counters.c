#include "trace/counters.h"

#include "util/common.h"

#define SHALLOW_STACK 32

static void add_to_region(struct table *totals, uint64_t identity, bool is_innermost,
                          const uint64_t *values, uint64_t value_count)
{
    for (uint64_t i = 1; i < value_count; i++)
        table_add_sums(totals, &(struct counter_total){identity, i - 1, values[i],
                                                       is_innermost ? values[i] : 0, values[0]});
}

static bool occurs_before(const uint64_t *stack, size_t place)
{
    for (size_t i = 0; i < place; i++)
        if (stack[i] == stack[place])
            return true;
    return false;
}

void counters_add(struct table *totals, const struct regions *regions, const struct pauses *pauses,
                  uint64_t ticks, const uint64_t *values, uint64_t value_count)
{
    if (!value_count || values[0] > ticks ||
        unpaused_ticks(pauses, ticks) - unpaused_ticks(pauses, ticks - values[0]) != values[0])
        return;
    value_count = MIN(value_count, 1 + MAX_COUNTERS);
    const uint64_t innermost = regions_innermost(regions);
    const uint64_t *stack = regions->stack.items;
    /* Recursion, or a begin without an end, can make the stack far longer than the list of names.
     */
    if (regions->stack.count > SHALLOW_STACK) {
        TABLE_EACH (const struct region_state, state, &regions->states)
            if (state->depth)
                add_to_region(totals, state->total.identity, state->total.identity == innermost,
                              values, value_count);
        return;
    }
    for (size_t i = 0; i < regions->stack.count; i++)
        if (!occurs_before(stack, i))
            add_to_region(totals, stack[i], stack[i] == innermost, values, value_count);
}
