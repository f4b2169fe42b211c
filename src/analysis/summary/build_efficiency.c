/* The POP efficiencies of the run, of each executable, and of each top-level region. */

#include "analysis/engine/shares.h"
#include "analysis/summary/build.h"
#include "util/hash.h"

struct useful_time {
    uint64_t key;
    const char *name;
    uint64_t ranks, sum_ns, max_ns;
};

/* Not a relay, nor one that was paused throughout. */
static bool has_say(const struct rank_row *row)
{
    return row->readable && row->workers && row->paused_ns <= row->wall_ns - row->wall_ns / 1000;
}

/* Ranks that pause equally often have marked the same part of the program, and the longest that any
 * took is its length. Zero if they have not. */
static uint64_t marked_part_ns(const struct run_facts *facts)
{
    uint64_t pauses = 0;
    uint64_t length_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        if (!has_say(row))
            continue;
        if (!row->pauses || (pauses && row->pauses != pauses))
            return 0;
        pauses = row->pauses;
        length_ns = MAX(length_ns, row->wall_ns - row->paused_ns);
    }
    return length_ns;
}

/* Without a marked part, it is as if the rank had gone on in its pauses as it did outside them. */
static uint64_t useful_ns_of(const struct run_facts *facts, const struct rank_row *row,
                             bool is_marked, int64_t recorded_ns)
{
    const struct profile_row *waits = profile_table_find(
        &facts->causes, (struct profile_row){.kind = ROW_WAIT_RANKS, .rank = row->rank});
    const uint64_t waiting_ns = waits && facts->has_waits ? waits->hand_off_ns / row->workers : 0;
    const uint64_t ns = row->useful_ns - MIN(waiting_ns, row->useful_ns);
    if (is_marked || !row->paused_ns)
        return ns;
    return share_of(ns, (uint64_t)facts->wall_ns,
                    row->wall_ns - row->paused_ns + facts_finalize_ns(facts, row, recorded_ns));
}

static void add_rank(struct useful_time *useful, const char *program, uint64_t ns)
{
    useful->name = program;
    useful->ranks++;
    useful->sum_ns += ns;
    useful->max_ns = MAX(useful->max_ns, ns);
}

static struct part_efficiency efficiency_of(const struct useful_time *useful, uint64_t length_ns,
                                            struct arena *arena)
{
    double mean_ns = (double)useful->sum_ns / (double)MAX(useful->ranks, 1);
    double balance = useful->max_ns ? mean_ns / (double)useful->max_ns : 1;
    double communication = length_ns ? MIN((double)useful->max_ns / (double)length_ns, 1) : 1;
    return (struct part_efficiency){
        arena_text(arena, useful->name),
        (int64_t)useful->ranks,
        SECONDS(length_ns),
        {balance * communication, balance, communication, NO_NUMBER, NO_NUMBER}};
}

static void add_regions(struct efficiency_summary *efficiency, const struct profile_table *causes,
                        struct arena *arena)
{
    LIST_OPEN(efficiency->regions);
    PROFILE_ROWS_EACH (region, causes, ROW_TOP_REGIONS) {
        const struct profile_row *row = profile_table_find(
            causes, (struct profile_row){.kind = ROW_TOP_REGIONS_USEFUL, .name = region->name});
        if (!row)
            continue;
        const struct useful_time useful = {0, row->name, row->ranks, row->total_ns,
                                           row->rank_max_ns};
        LIST_ADD(arena, efficiency->regions, efficiency_of(&useful, region->rank_max_ns, arena));
    }
}

void build_efficiency(struct run_summary *summary, const struct run_facts *facts,
                      struct arena *arena)
{
    if (summary_misses_calls(summary))
        return;
    const uint64_t marked_ns = marked_part_ns(facts);
    const uint64_t wall_ns = marked_ns ? marked_ns : (uint64_t)facts->wall_ns;
    const int64_t recorded_ns = facts_recorded_ns(facts);
    struct useful_time all = {0};
    SCOPED(table) programs = TABLE_OF(struct useful_time, 1);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        struct useful_time *program =
            has_say(row) ? table_get(&programs, &(uint64_t){hash_text(0, row->program)}) : NULL;
        if (program) {
            const uint64_t ns = useful_ns_of(facts, row, marked_ns, recorded_ns);
            add_rank(program, row->program, ns);
            add_rank(&all, row->program, ns);
        }
    }
    if (!all.ranks)
        return;
    struct efficiency_summary *efficiency = &summary->efficiency;
    *efficiency = (struct efficiency_summary){true, efficiency_of(&all, wall_ns, arena).factors};
    TABLE_EACH (const struct useful_time, program, &programs)
        LIST_ADD(arena, efficiency->executables, efficiency_of(program, wall_ns, arena));
    if (facts->has_causes)
        add_regions(efficiency, &facts->causes, arena);
}
