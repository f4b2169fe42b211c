/* The POP efficiencies of the run, of each executable, and of each top-level region. */

#include "analysis/engine/shares.h"
#include "analysis/summary/build.h"
#include "util/hash.h"

struct useful_time {
    uint64_t key;
    const char *name;
    uint64_t ranks, sum_ns, max_ns; /* Outside MPI. */

    /* Over all threads: their number, their useful time, and two of their losses outside MPI. */
    double threads, busy_ns, imbalance_ns, sync_ns;
    bool has_threads;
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

/* Of the rank's callers together: the waits that the totals count as useful. */
static uint64_t waiting_outside_ns(const struct run_facts *facts, const struct rank_row *row)
{
    const struct rank_time waits =
        profile_time_of(&facts->causes, (struct profile_row){.kind = ROW_WAIT_RANKS}, row->rank);
    return facts->has_waits ? waits.part_ns : 0;
}

/* Without a marked part, it is as if the rank had gone on in its pauses as it did outside them. */
static uint64_t over_run_ns(const struct run_facts *facts, const struct rank_row *row, uint64_t ns,
                            bool is_marked, int64_t recorded_ns)
{
    if (is_marked || !row->paused_ns)
        return ns;
    return share_of(ns, (uint64_t)facts->wall_ns,
                    row->wall_ns - row->paused_ns + facts_finalize_ns(facts, row, recorded_ns));
}

static struct useful_time useful_time_of(const struct run_facts *facts, const struct rank_row *row,
                                         bool is_marked, int64_t recorded_ns)
{
    const struct threading_row *threading = &row->threading;
    const uint64_t waiting_ns = waiting_outside_ns(facts, row);
    const uint64_t own_ns = row->useful_ns - MIN(waiting_ns / MAX(row->callers, 1), row->useful_ns);
    const uint64_t ns = over_run_ns(facts, row, own_ns, is_marked, recorded_ns);
    const double scale = (double)ns / (double)MAX(own_ns, 1);
    const bool has_threads = threading->useful_ns < threading->busy_threads * row->useful_ns;
    const uint64_t busy_ns = has_threads
                                 ? threading->useful_ns - MIN(waiting_ns, threading->useful_ns)
                                 : threading->busy_threads * own_ns;
    return (struct useful_time){0,
                                row->program,
                                1,
                                ns,
                                ns,
                                (double)threading->busy_threads,
                                scale * (double)busy_ns,
                                scale * (double)threading->imbalance_ns,
                                scale * (double)threading->sync_ns,
                                has_threads};
}

static void add_rank(struct useful_time *sum, const struct useful_time *rank)
{
    sum->name = rank->name;
    sum->ranks++;
    sum->sum_ns += rank->sum_ns;
    sum->max_ns = MAX(sum->max_ns, rank->max_ns);
    sum->threads += rank->threads;
    sum->busy_ns += rank->busy_ns;
    sum->imbalance_ns += rank->imbalance_ns;
    sum->sync_ns += rank->sync_ns;
    sum->has_threads |= rank->has_threads;
}

static double share(double part, double whole)
{
    return whole > 0 ? MIN(part / whole, 1) : 1;
}

/* Each loss is measured against the time that would be left without those that come after it. */
static void add_thread_factors(struct pop_factors *factors, const struct useful_time *useful)
{
    const double all_ns = useful->threads * (double)useful->sum_ns / (double)MAX(useful->ranks, 1);
    factors->threads = useful->has_threads ? share(useful->busy_ns, all_ns) : 1;
    const double lost_ns = all_ns * (1 - factors->threads);
    const double synchronised_ns = all_ns - MIN(useful->sync_ns, lost_ns);
    const double balanced_ns = all_ns - MIN(useful->sync_ns + useful->imbalance_ns, lost_ns);
    factors->thread_synchronisation = share(synchronised_ns, all_ns);
    factors->thread_balance = share(balanced_ns, synchronised_ns);
    factors->thread_serial = share(all_ns - lost_ns, balanced_ns);
    factors->parallel = factors->mpi * factors->threads;
}

static struct part_efficiency efficiency_of(const struct useful_time *useful, uint64_t length_ns,
                                            struct arena *arena)
{
    double mean_ns = (double)useful->sum_ns / (double)MAX(useful->ranks, 1);
    double balance = share(mean_ns, (double)useful->max_ns);
    double communication = share((double)useful->max_ns, (double)length_ns);
    struct part_efficiency part = {
        arena_text(arena, useful->name),
        (int64_t)useful->ranks,
        SECONDS(length_ns),
        {0, balance, communication, NO_NUMBER, NO_NUMBER, balance * communication}};
    add_thread_factors(&part.factors, useful);
    return part;
}

static void add_regions(struct efficiency_summary *efficiency, const struct profile_table *causes,
                        struct arena *arena)
{
    LIST_OPEN(efficiency->regions);
    PROFILE_ROWS_EACH (region, causes, ROW_TOP_REGIONS) {
        const struct profile_row *row = profile_table_find(
            causes, (struct profile_row){.kind = ROW_TOP_REGIONS_USEFUL, .name = region->name});
        const struct profile_row *busy = profile_table_find(
            causes, (struct profile_row){.kind = ROW_TOP_REGIONS_BUSY, .name = region->name});
        if (!row || !busy)
            continue;
        const struct useful_time useful = {0,
                                           row->name,
                                           row->ranks,
                                           row->total_ns,
                                           row->rank_max_ns,
                                           (double)row->ranks,
                                           (double)busy->total_ns,
                                           .has_threads = busy->total_ns < row->total_ns};
        struct part_efficiency part = efficiency_of(&useful, region->rank_max_ns, arena);
        part.factors.thread_serial = part.factors.thread_balance =
            part.factors.thread_synchronisation = NO_NUMBER;
        LIST_ADD(arena, efficiency->regions, part);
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
            const struct useful_time rank = useful_time_of(facts, row, marked_ns, recorded_ns);
            add_rank(program, &rank);
            add_rank(&all, &rank);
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
