#include "analysis/profile/annotations.h"

#include "analysis/model/mpe_id_totals.h"

/* The ends of a name's pairs, if the rank has as many as it has begins. */
static const struct mark_total *ends_to_match(const struct rank *rank,
                                              const struct mark_total *begins)
{
    const struct mark_total *ends =
        table_find(&rank->annotations.marks, (uint64_t[]){begins->identity, EVENT_PAIR_END});
    return ends && ends->count == begins->count && (int64_t)(ends->sum - begins->sum) >= 0 ? ends
                                                                                           : NULL;
}

void profile_regions(const struct rank *rank, bool pairs_joined, struct profile_table *table)
{
    TABLE_EACH (const struct region_total, region, &rank->region_totals)
        if (region->calls)
            profile_table_add(table,
                              (struct profile_row){.kind = ROW_REGIONS,
                                                   .name = rank_region_name(rank, region->identity),
                                                   .calls = region->calls,
                                                   .total_ns = rank_ns(rank, region->ticks),
                                                   .self_ns = rank_ns(rank, region->self_ticks)});
    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks) {
        const char *name = rank_region_name(rank, total->identity);
        const struct mark_total *ends =
            total->kind == EVENT_PAIR_BEGIN && !pairs_joined ? ends_to_match(rank, total) : NULL;
        if (total->kind == EVENT_INTERVAL)
            profile_table_add(table, pair_row(name, total->count, total->sum));
        else if (ends)
            profile_table_add(table,
                              pair_row(name, total->count, rank_ns(rank, ends->sum - total->sum)));
    }
}

void profile_annotations(const struct rank *rank, struct profile_table *table)
{
    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks) {
        const char *name = rank_region_name(rank, total->identity);
        if (total->kind == EVENT_MARK)
            profile_table_add(table, (struct profile_row){
                                         .kind = ROW_MARKS, .name = name, .calls = total->count});
        else if (total->kind == EVENT_HAND_OFF)
            profile_table_add(table, (struct profile_row){
                                         .kind = ROW_FLOWS, .name = name, .calls = total->count});
        else if (total->kind == EVENT_PICK_UP)
            profile_table_add(
                table,
                (struct profile_row){.kind = ROW_FLOWS, .name = name, .pick_ups = total->count});
    }
    TABLE_EACH (const struct value_total, total, &rank->annotations.values)
        profile_table_add(table,
                          (struct profile_row){.kind = ROW_VALUES,
                                               .name = rank_region_name(rank, total->identity),
                                               .calls = total->count,
                                               .not_finite = total->not_finite,
                                               .least = total->min,
                                               .greatest = total->max,
                                               .sum = total->sum});
    TABLE_EACH (const struct phase_total, total, &rank->annotations.phases)
        profile_table_add(table,
                          (struct profile_row){.kind = ROW_PHASES,
                                               .name = rank_region_name(rank, total->identity),
                                               .calls = total->iterations,
                                               .total_ns = rank_ns(rank, total->ticks),
                                               .mpi_ns = rank_ns(rank, total->mpi_ticks),
                                               .min_ns = rank_ns(rank, total->min_ticks),
                                               .max_ns = rank_ns(rank, total->max_ticks)});
    TABLE_EACH (const struct counter_total, total, &rank->annotations.counters) {
        const struct counter_record *counter = table_find(&rank->counters, &total->place);
        if (counter)
            profile_table_add(table,
                              (struct profile_row){.kind = ROW_COUNTERS,
                                                   .name = rank_region_name(rank, total->region),
                                                   .counter = counter->name,
                                                   .calls = total->count,
                                                   .self_count = total->self_count,
                                                   .total_ns = rank_ns(rank, total->ticks)});
    }
}

void warn_of_annotations(struct warnings *warnings, const struct rank *rank)
{
    TABLE_EACH (const struct region_total, region, &rank->region_totals) {
        const char *name = rank_region_name(rank, region->identity);
        if (region->crossed)
            warn(warnings, rank->number,
                 "region \"%s\" was ended while a region begun inside it was still open. Each "
                 "keeps the time from its own begin to its own end.",
                 name);
        if (region->unclosed && rank->ended)
            warn(warnings, rank->number,
                 "region \"%s\" was begun and not ended. It counts up to the end of its thread, or "
                 "to MPI_Finalize.",
                 name);
        if (region->unopened)
            warn(warnings, rank->number,
                 "region \"%s\" was ended on a thread that had not begun it. That end is ignored.",
                 name);
    }

    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks)
        if (total->kind == EVENT_PAIR_BEGIN && !rank_has_every_event(rank) &&
            !ends_to_match(rank, total))
            warn(warnings, rank->number,
                 "\"%s\" is left out: not all of its pairs end on the rank where they begin, and "
                 "only a whole trace can time those.",
                 rank_region_name(rank, total->identity));
    warn_of_mpe_ids(warnings, rank);
}
