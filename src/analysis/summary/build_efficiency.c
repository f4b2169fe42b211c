/* The POP efficiencies of the run, of each executable, and of each top-level region. */

#include "analysis/engine/shares.h"
#include "analysis/summary/build.h"
#include "util/hash.h"

struct useful_time {
    uint64_t key;
    const char *name;
    uint64_t ranks, sum_ns, max_ns;
};

/* A rank's useful time as if it had gone on in its pauses as it did outside them. False for one
 * that has no say: a relay, or one that was paused throughout. */
static bool find_useful_ns(const struct run_facts *facts, const struct rank_row *row, uint64_t *ns)
{
    const uint64_t wall_ns = (uint64_t)facts->wall_ns;
    if (!row->readable || !row->workers || row->paused_ns > row->wall_ns - row->wall_ns / 1000)
        return false;
    const struct profile_row *waits = profile_table_find(
        &facts->causes, (struct profile_row){.kind = ROW_WAIT_RANKS, .rank = row->rank});
    const uint64_t waiting_ns = waits && facts->has_waits ? waits->hand_off_ns / row->workers : 0;
    *ns = row->useful_ns - MIN(waiting_ns, row->useful_ns);
    if (row->paused_ns)
        *ns = share_of(*ns, wall_ns,
                       row->ends_paused ? row->wall_ns - row->paused_ns
                                        : wall_ns - MIN(row->paused_ns, wall_ns));
    return true;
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
    const uint64_t wall_ns = (uint64_t)facts->wall_ns;
    struct useful_time all = {0};
    SCOPED(table) programs = TABLE_OF(struct useful_time, 1);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        uint64_t ns = 0;
        struct useful_time *program =
            find_useful_ns(facts, row, &ns)
                ? table_get(&programs, &(uint64_t){hash_text(0, row->program)})
                : NULL;
        if (program) {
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
