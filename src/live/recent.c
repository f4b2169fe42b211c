#include "live/recent.h"

#include "analysis/blame/activities.h"
#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"
#include "util/common.h"
#include "util/whole.h"

#define POLLING_NAME "[between polls]"

/* In millionths of a rank's window, which differs a little from rank to rank. */
#define WHOLE 1e6

static double window_ns(const struct watched *watched)
{
    return (double)watched->heartbeat.recent_ticks * watched->rank.ns_per_tick;
}

static double share_of(const struct watched *watched, const struct recent_record *recent)
{
    const double ns_per_unit = recent->kind == RECENT_FUNCTION ? 1 : watched->rank.ns_per_tick;
    const double share = (double)recent->time * ns_per_unit / MAX(window_ns(watched), 1);
    return MIN(MAX(share, 0), MAX_THREADS);
}

static double sum_of(const struct watched *watched, enum recent_kind kind)
{
    double sum = 0;
    ARRAY_EACH (const struct recent_record, recent, &watched->recents)
        sum += recent->kind == kind ? share_of(watched, recent) : 0;
    return sum;
}

static double mpi_share(const struct watched *watched)
{
    return sum_of(watched, RECENT_CALL) + sum_of(watched, RECENT_POLLING);
}

double recent_mpi_share(const struct watched *watched)
{
    return number_if(watched->heartbeat.recent_ticks, mpi_share(watched));
}

static void add_share(struct profile_table *table, enum profile_row_kind kind,
                      struct profile_row row, double share)
{
    row.kind = kind;
    row.total_ns = row.self_ns = whole_up_to(share * WHOLE, MAX_NS);
    if (row.total_ns)
        profile_table_add(table, row);
}

/* With one thread, the time outside MPI is measured and samples only divide it. */
static void add_rank(struct profile_table *table, const struct watched *watched,
                     struct symbols *symbols)
{
    const struct rank *rank = &watched->rank;
    const double outside = MAX(
        1 - mpi_share(watched) - sum_of(watched, RECENT_PAUSED) - sum_of(watched, RECENT_SYNC), 0);
    const double sampled = sum_of(watched, RECENT_FUNCTION);
    const double scale =
        watched->heartbeat.threads == 1 && sampled > outside ? outside / sampled : 1;
    ARRAY_EACH (const struct recent_record, recent, &watched->recents) {
        const double share = share_of(watched, recent);
        if (recent->kind == RECENT_CALL || recent->kind == RECENT_SYNC ||
            recent->kind == RECENT_OTHER_SYNC)
            add_share(table, ROW_CALLS,
                      (struct profile_row){.name = rank_call(rank, recent->subject)->name}, share);
        else if (recent->kind == RECENT_POLLING)
            add_share(table, ROW_CALLS, (struct profile_row){.name = POLLING_NAME}, share);
        else if (recent->kind == RECENT_PAUSED)
            add_share(table, ROW_CALLS, (struct profile_row){.name = NAME_PAUSED}, share);
        else if (recent->kind == RECENT_REGION)
            add_share(table, ROW_REGIONS,
                      (struct profile_row){.name = rank_region_name(rank, recent->subject)}, share);
        else if (recent->kind == RECENT_FUNCTION)
            add_share(table, ROW_FUNCTIONS,
                      recent->subject ? function_row(symbols, rank, recent->subject)
                                      : (struct profile_row){.name = NAME_PROFILER},
                      share * scale);
    }
    const char *rest = rank->process.sample_period_ns ? NAME_OFF_CPU : NAME_UNSAMPLED;
    add_share(table, ROW_FUNCTIONS, (struct profile_row){.name = rest}, MAX(outside - sampled, 0));
}

static struct recent_summary recent_of(const struct profile_row *row, uint64_t ranks,
                                       struct arena *arena)
{
    return (struct recent_summary){
        code_place_of(arena, row->name, row->file, row->line),
        .share = (double)row->total_ns / WHOLE / (double)ranks,
        .min_share = row->ranks < ranks ? 0 : (double)row->rank_min_ns / WHOLE,
        .max_share = (double)row->rank_max_ns / WHOLE, .max_rank = (int64_t)row->max_rank};
}

static double mean_share(const void *recent)
{
    return ((const struct recent_summary *)recent)->share;
}

void recent_describe(const struct watch *watch, struct symbols *symbols, struct live_summary *live,
                     struct arena *arena)
{
    struct profile_table table;
    uint64_t ranks = 0;
    double all_windows_ns = 0;
    profile_table_init(&table);
    for (uint32_t number = 0; number < watch->run.ranks; number++) {
        const struct watched *watched = &watch->ranks[number];
        if (!watched->heartbeat.recent_ticks ||
            watched->anchor.real_ns < watch->newest_real_ns - watch->silent_after_ns)
            continue;
        struct profile_table own;
        profile_table_init(&own);
        add_rank(&own, watched, symbols);
        profile_table_add_rank(&table, &own, number);
        profile_table_free(&own);
        all_windows_ns += window_ns(watched);
        ranks++;
    }
    LIST_OPEN(live->activities);
    LIST_OPEN(live->regions);
    TABLE_EACH (const struct profile_row, row, &table.rows) {
        recent_list *list = row->kind == ROW_REGIONS ? &live->regions : &live->activities;
        LIST_ADD(arena, *list, recent_of(row, ranks, arena));
    }
    LIST_SORT(arena, live->activities, mean_share);
    LIST_SORT(arena, live->regions, mean_share);
    live->window_s = ranks ? SECONDS(all_windows_ns / (double)ranks) : NO_NUMBER;
    profile_table_free(&table);
}
