/* How time is spent, in the summary: over the run, by clusters of ranks, and in each phase. */

#include <string.h>

#include "analysis/profile/clusters.h"

#include "analysis/blame/sweep.h"
#include "analysis/engine/shares.h"
#include "analysis/model/stand_ins.h"
#include "analysis/summary/build.h"

#define MAX_ACTIVITIES 8
#define MAX_ACTIVITIES_PER_PHASE 32

/* The largest activities of the run, and always MPI and waiting. */
static bool is_shown(const struct profile_table *totals, const char *name)
{
    const struct profile_row *row = profile_table_find(totals, (struct profile_row){.name = name});
    return strcmp(name, NAME_MPI) == 0 || strcmp(name, NAME_WAITING) == 0 ||
           (row && row - (const struct profile_row *)totals->rows.entries.items < MAX_ACTIVITIES);
}

static int by_bin_and_size(const void *left, const void *right)
{
    const struct profile_row *a = left;
    const struct profile_row *b = right;
    return compare_words((uint64_t[]){a->bin, b->total_ns, a->key},
                         (uint64_t[]){b->bin, a->total_ns, b->key}, 3);
}

static void build_utilization(struct run_summary *summary, const struct run_facts *facts,
                              struct arena *arena)
{
    SCOPED(profile_table) totals;
    SCOPED(profile_table) bins;
    profile_table_init(&totals);
    profile_table_init(&bins);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_UTILIZATION)
        profile_table_add(&totals,
                          (struct profile_row){.name = row->name, .total_ns = row->total_ns});
    profile_table_sort(&totals);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_UTILIZATION) {
        struct profile_row shown = *row;
        shown.name = is_shown(&totals, row->name) ? row->name : NAME_OTHER;
        profile_table_add(&bins, shown);
    }
    table_sort(&bins.rows, by_bin_and_size);

    const uint64_t wall_ns = (uint64_t)facts->wall_ns;
    const uint64_t bin_ns = utilization_bin_ns(wall_ns, &facts->thinning);
    uint64_t last_bin = 0;
    TABLE_EACH (const struct profile_row, row, &bins.rows)
        last_bin = row->bin;

    /* The run's end may be too short for a time slice. The bin before then stands for it too. */
    const bool lacks_end = is_thinned(&facts->thinning) && wall_ns / bin_ns == last_bin + 1;
    LIST_OPEN(summary->utilization);
    TABLE_EACH (const struct profile_row, row, &bins.rows) {
        const uint64_t start_ns = row->bin * bin_ns;
        const uint64_t more_ns = lacks_end && row->bin == last_bin ? wall_ns % bin_ns : 0;
        LIST_ADD(arena, summary->utilization,
                 {arena_text(arena, row->name), SECONDS(start_ns),
                  SECONDS(MIN(start_ns + bin_ns + more_ns, wall_ns)),
                  SECONDS(row->total_ns + share_of(row->total_ns, more_ns, bin_ns))});
    }
}

static double size_of_cluster(const void *cluster)
{
    return (double)((const struct cluster_summary *)cluster)->size;
}

/* Clusters of one size are in the order of their first ranks. */
static void build_clusters(struct run_summary *summary, const struct run_facts *facts,
                           struct arena *arena)
{
    SCOPED(array) memberships = cluster_ranks(facts);
    struct cluster_summary clusters[MAX_CLUSTERS];
    size_t places[MAX_CLUSTERS] = {0}; /* In `clusters`, from 1. */
    size_t count = 0;
    ARRAY_EACH (const struct membership, member, &memberships) {
        if (!places[member->cluster]) {
            clusters[count] = (struct cluster_summary){NO_COUNT};
            LIST_OPEN(clusters[count].outliers);
            places[member->cluster] = ++count;
        }
        struct cluster_summary *cluster = &clusters[places[member->cluster] - 1];
        if (member->represents)
            cluster->representative = (int64_t)member->rank;
        if (member->is_outlier)
            LIST_ADD(arena, cluster->outliers, (int64_t)member->rank);
        LIST_ADD(arena, cluster->ranks, (int64_t)member->rank);
        cluster->size++;
    }
    LIST_OPEN(summary->clusters);
    for (size_t i = 0; i < count; i++)
        LIST_ADD(arena, summary->clusters, clusters[i]);
    LIST_SORT(arena, summary->clusters, size_of_cluster);
}

static void build_phase_activities(struct run_summary *summary, const struct run_facts *facts,
                                   struct arena *arena)
{
    struct shown {
        uint64_t phase, count;
    };
    SCOPED(table) phases = TABLE_OF(struct shown, 1);
    LIST_OPEN(summary->phase_activities);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_PHASE_ACTIVITIES) {
        struct shown *shown = table_get(&phases, &(uint64_t){hash_text(0, row->phase)});
        if (shown && shown->count++ < MAX_ACTIVITIES_PER_PHASE)
            LIST_ADD(arena, summary->phase_activities,
                     {arena_text(arena, row->phase), arena_text(arena, row->activity_kind),
                      arena_text(arena, row->name), SECONDS(row->total_ns)});
    }
}

void build_activity(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    if (!facts->has_causes)
        return;
    build_utilization(summary, facts, arena);
    build_clusters(summary, facts, arena);
    build_phase_activities(summary, facts, arena);
}
