/* Utilization over time, and the clusters of ranks, in the summary's JSON. */

#include <string.h>

#include "analysis/profile/clusters.h"

#include "analysis/blame/sweep.h"
#include "analysis/model/stand_ins.h"
#include "output/report/json_parts.h"
#include "util/common.h"

#define MAX_ACTIVITIES 8

/* The largest activities of the run, and always MPI and waiting. */
static bool is_shown(const struct tally *totals, const char *name)
{
    const struct tally_row *row = tally_find(totals, (struct tally_row){.name = name});
    return strcmp(name, NAME_MPI) == 0 || strcmp(name, NAME_WAITING) == 0 ||
           (row && row - (const struct tally_row *)totals->rows.entries.items < MAX_ACTIVITIES);
}

static int by_bin_and_size(const void *left, const void *right)
{
    const struct tally_row *a = left;
    const struct tally_row *b = right;
    return compare_words((uint64_t[]){a->number, b->total_ns, a->key},
                         (uint64_t[]){b->number, a->total_ns, b->key}, 3);
}

static json_t *utilization_list(const struct summary *summary)
{
    struct tally totals;
    struct tally bins;
    tally_init(&totals);
    tally_init(&bins);
    TALLY_EACH (row, &summary->causes, TALLY_UTILIZATION)
        tally_add(&totals, (struct tally_row){.name = row->name, .total_ns = row->total_ns});
    tally_sort(&totals);
    TALLY_EACH (row, &summary->causes, TALLY_UTILIZATION) {
        struct tally_row shown = *row;
        shown.name = is_shown(&totals, row->name) ? row->name : TALLY_OTHER_NAME;
        tally_add(&bins, shown);
    }
    table_sort(&bins.rows, by_bin_and_size);

    const uint64_t wall_ns = (uint64_t)summary->wall_ns;
    const uint64_t bin_ns = utilization_bin_ns(wall_ns);
    json_t *rows = json_array();
    TABLE_EACH (const struct tally_row, row, &bins.rows) {
        uint64_t start_ns = row->number * bin_ns;
        json_array_append_new(
            rows,
            json_row("utilization",
                     json_pack("[oooo]", json_from_ns((double)start_ns),
                               json_from_ns((double)MIN(start_ns + bin_ns, wall_ns)),
                               json_from_text(row->name), json_from_ns((double)row->total_ns))));
    }
    tally_free(&totals);
    tally_free(&bins);
    return rows;
}

static json_t *cluster_list(const struct summary *summary)
{
    struct array memberships = cluster_ranks(summary);
    json_t *clusters[MAX_CLUSTERS] = {0};
    json_t *rows = json_array();
    ARRAY_EACH (const struct membership, member, &memberships) {
        json_t **cluster = &clusters[member->cluster];
        if (!*cluster) {
            *cluster = json_row("clusters", json_pack("[n[][]]"));
            if (json_array_append_new(rows, *cluster) < 0)
                break;
        }
        json_t *rank = json_integer((json_int_t)member->rank);
        json_t *ranks = json_at(*cluster, "ranks");
        if (member->represents)
            json_object_set(*cluster, "representative", rank);
        if (member->is_outlier)
            json_array_append(json_at(*cluster, "outliers"), rank);
        json_array_append_new(ranks, rank);
        json_object_set_new(*cluster, "size", json_integer((json_int_t)json_array_size(ranks)));
    }
    array_free(&memberships);
    json_sort_by(rows, "size");
    return rows;
}

void json_add_activity(json_t *root, const struct summary *summary)
{
    if (!summary->has_causes)
        return;
    json_object_set_new(root, "utilization", utilization_list(summary));
    json_object_set_new(root, "clusters", cluster_list(summary));
}
