#include "trace/annotation_totals.h"

#include <math.h>

#include "util/common.h"

/* The recorder limits how many names there are, but not how many MPE ids. */
#define MAX_MARK_TOTALS 131072

#define SHALLOW_STACK 32

void annotation_totals_init(struct annotation_totals *totals)
{
    *totals = (struct annotation_totals){
        TABLE_OF(struct mark_total, 2), TABLE_OF(struct value_total, 1),
        TABLE_OF(struct phase_total, 1), TABLE_OF(struct counter_total, 2)};
}

void annotation_totals_free(struct annotation_totals *totals)
{
    table_free(&totals->marks);
    table_free(&totals->values);
    table_free(&totals->phases);
    table_free(&totals->counters);
}

static void add_marks(struct annotation_totals *totals, struct mark_total more)
{
    struct mark_total *total = totals->marks.entries.count < MAX_MARK_TOTALS
                                   ? table_get(&totals->marks, &more)
                                   : table_find(&totals->marks, &more);
    if (total) {
        total->count += more.count;
        total->sum += more.sum;
    }
}

static void add_values(struct annotation_totals *totals, struct value_total more)
{
    struct value_total *total = table_get(&totals->values, &more);
    if (!total)
        return;
    total->not_finite += more.not_finite;
    if (!more.count)
        return;
    total->min = total->count ? MIN(total->min, more.min) : more.min;
    total->max = total->count ? MAX(total->max, more.max) : more.max;
    total->sum += more.sum;
    total->count += more.count;
}

static void add_phases(struct annotation_totals *totals, struct phase_total more)
{
    struct phase_total *total = table_get(&totals->phases, &more);
    if (!total)
        return;
    total->min_ticks = total->iterations ? MIN(total->min_ticks, more.min_ticks) : more.min_ticks;
    total->max_ticks = MAX(total->max_ticks, more.max_ticks);
    total->iterations += more.iterations;
    total->ticks += more.ticks;
    total->mpi_ticks += more.mpi_ticks;
}

void annotation_totals_add(struct annotation_totals *totals, const struct signature *signature,
                           uint64_t ticks, const uint64_t *values, uint64_t count)
{
    const uint64_t identity = signature->object;
    if (count < values_before_text(signature->kind))
        return;
    if (signature->kind != EVENT_VALUE) {
        add_marks(totals,
                  (struct mark_total){identity, signature->kind, 1,
                                      signature->kind == EVENT_INTERVAL ? values[1] : ticks});
        return;
    }
    const double value = double_of(values[0]);
    const bool finite = isfinite(value);
    add_values(totals, (struct value_total){identity, finite, !finite, value, value, value});
}

/* An iteration that lay wholly in a pause has no length, and does not count. */
void annotation_totals_phase(struct annotation_totals *totals, uint64_t identity, uint64_t ticks,
                             uint64_t mpi_ticks)
{
    const uint64_t length = ticks - totals->phase_ticks;
    if (totals->phase && ticks > totals->phase_ticks)
        add_phases(totals,
                   (struct phase_total){totals->phase, 1, length,
                                        mpi_ticks - totals->phase_mpi_ticks, length, length});
    totals->phase = identity;
    totals->phase_ticks = ticks;
    totals->phase_mpi_ticks = mpi_ticks;
}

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

void annotation_totals_write(const struct annotation_totals *totals, struct buffer *out)
{
    record_write_all(out, &mark_total_layout, &totals->marks.entries);
    record_write_all(out, &value_total_layout, &totals->values.entries);
    record_write_all(out, &phase_total_layout, &totals->phases.entries);
    record_write_all(out, &counter_total_layout, &totals->counters.entries);
}

bool annotation_totals_absorb(struct annotation_totals *totals, const struct section *section)
{
    union {
        struct mark_total marks;
        struct value_total values;
        struct phase_total phases;
        struct counter_total counters;
    } record;
    if (record_read(section, &mark_total_layout, &record, NULL))
        add_marks(totals, record.marks);
    else if (record_read(section, &value_total_layout, &record, NULL))
        add_values(totals, record.values);
    else if (record_read(section, &phase_total_layout, &record, NULL))
        add_phases(totals, record.phases);
    else if (record_read(section, &counter_total_layout, &record, NULL))
        table_add_sums(&totals->counters, &record);
    else
        return false;
    return true;
}
