/* Waits, blame and the critical path in the summary's JSON. */

#include "analysis/waits/location.h"
#include "output/report/json_parts.h"
#include "util/common.h"

/* A rank is named as a cause if it has this part of what the worst one has. */
#define MIN_PART_OF_WORST 4

void json_add_waits(json_t *root, const struct summary *summary)
{
    if (!summary->has_waits)
        return;
    json_t *kinds = json_array();
    json_t *paths = json_array();
    TALLY_EACH (row, &summary->causes, TALLY_WAIT_KINDS)
        json_array_append_new(
            kinds,
            json_row("waits", json_pack("[so]", row->name, json_from_ns((double)row->total_ns))));
    TALLY_EACH (row, &summary->causes, TALLY_WAIT_PATHS)
        json_array_append_new(
            paths, json_row("wait_paths",
                            json_pack("[oooooIo]", json_from_text(row->name),
                                      json_from_text_or_null(row->function),
                                      json_from_text_or_null(row->file), json_from_line(row->line),
                                      json_from_text_or_null(row->after), (json_int_t)row->calls,
                                      json_from_ns((double)row->total_ns))));
    TALLY_EACH (row, &summary->causes, TALLY_WAIT_RANKS)
        json_object_set_new(json_array_get(json_at(root, "ranks"), row->number), "wait_s",
                            json_from_ns((double)row->total_ns));
    json_object_set_new(root, "waits", kinds);
    json_object_set_new(root, "wait_paths", paths);
}

/* One function's blame, over all ranks and regions. */
struct culprit {
    uint64_t key;
    const struct tally_row *largest; /* Of its rows, each of one rank and region. */
    const struct tally_row *delayed; /* The wait path that it delayed most. */
    const struct tally_row *worst;   /* The row that has its longest wait. */
    uint64_t ns;
    struct table ranks;
};

struct rank_share {
    uint64_t rank, ns;
};

static uint64_t key_of_function(const struct tally_row *row)
{
    return tally_key(&(struct tally_row){
        .name = row->name, .module = row->module, .file = row->file, .line = row->line});
}

static void gather_culprits(const struct tally *causes, struct table *culprits)
{
    TALLY_EACH (row, causes, TALLY_BLAME) {
        struct culprit *culprit = table_get(culprits, &(uint64_t){key_of_function(row)});
        if (!culprit)
            return;
        if (!culprit->largest)
            *culprit = (struct culprit){culprit->key, row, .worst = row,
                                        .ranks = TABLE_OF(struct rank_share, 1)};
        struct rank_share *share = table_get(&culprit->ranks, &row->number);
        culprit->ns += row->total_ns;
        if (row->max_ns > culprit->worst->max_ns)
            culprit->worst = row;
        if (share)
            share->ns += row->total_ns;
    }
    TALLY_EACH (row, causes, TALLY_BLAME_PATHS) {
        struct culprit *culprit = table_find(culprits, &(uint64_t){key_of_function(row)});
        if (culprit && !culprit->delayed)
            culprit->delayed = table_find(&causes->rows, &row->number);
    }
}

static int by_rank(const void *left, const void *right)
{
    return COMPARE(((const struct rank_share *)left)->rank,
                   ((const struct rank_share *)right)->rank);
}

static json_t *occasion_object(struct occasion occasion)
{
    if (!occasion_ns(occasion))
        return json_null();
    return json_pack("{sIsIsoso}", "rank", (json_int_t)location_rank(occasion.location), "thread",
                     (json_int_t)location_thread(occasion.location), "start_s",
                     json_from_ns((double)occasion.from_ns), "end_s",
                     json_from_ns((double)occasion.to_ns));
}

static json_t *culprit_row(struct culprit *culprit)
{
    uint64_t worst_ns = 0;
    uint64_t named_ns = 0;
    json_t *ranks = json_array();
    table_sort(&culprit->ranks, by_rank);
    TABLE_EACH (const struct rank_share, share, &culprit->ranks)
        worst_ns = MAX(worst_ns, share->ns);
    TABLE_EACH (const struct rank_share, share, &culprit->ranks) {
        if (share->ns * MIN_PART_OF_WORST >= worst_ns) {
            json_array_append_new(ranks, json_integer((json_int_t)share->rank));
            named_ns += share->ns;
        }
    }
    const struct tally_row *row = culprit->largest;
    const struct tally_row *delayed = culprit->delayed ? culprit->delayed : &(struct tally_row){0};
    json_t *blame = json_row(
        "blame",
        json_pack("[oooooooooo]", json_from_text(row->name), json_from_ns((double)culprit->ns),
                  ranks, json_from_text_or_null(row->file), json_from_line(row->line),
                  json_from_text_or_null(row->function), json_from_ns((double)named_ns),
                  json_from_text_or_null(delayed->name), json_from_text_or_null(delayed->file),
                  json_from_line(delayed->line)));
    json_object_set_new(blame, "worst", occasion_object(culprit->worst->worst));
    json_object_set_new(json_at(blame, "waiting_in"), "function",
                        json_from_text_or_null(delayed->function));
    return blame;
}

static json_t *blame_list(const struct tally *causes)
{
    struct table culprits = TABLE_OF(struct culprit, 1);
    json_t *rows = json_array();
    gather_culprits(causes, &culprits);
    TABLE_EACH (struct culprit, culprit, &culprits) {
        json_array_append_new(rows, culprit_row(culprit));
        table_free(&culprit->ranks);
    }
    table_free(&culprits);
    json_sort_by(rows, "caused_wait_s");
    return rows;
}

/* Imbalance is the time on the path beyond what the average rank spends. */
static json_t *path_list(const struct summary *summary, enum tally_kind kind)
{
    const double ranks = (double)summary_working_ranks(summary);
    json_t *rows = json_array();
    TALLY_EACH (row, &summary->causes, kind) {
        double imbalance_ns = (double)row->total_ns - (double)row->self_ns / ranks;
        if (!row->total_ns)
            continue;
        json_t *object = json_pack("{sososo}", "name", json_from_text(row->name), "time_s",
                                   json_from_ns((double)row->total_ns), "imbalance_s",
                                   json_from_ns(MAX(imbalance_ns, 0)));
        if (kind == TALLY_PATH_FUNCTIONS) {
            json_object_set_new(object, "file", json_from_text_or_null(row->file));
            json_object_set_new(object, "line", json_from_line(row->line));
        } else if (kind == TALLY_PATH_REGIONS) {
            json_object_set_new(object, "count", json_integer((json_int_t)row->calls));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

void json_add_causes(json_t *root, const struct summary *summary)
{
    if (!summary->has_causes)
        return;
    json_object_set_new(root, "blame", blame_list(&summary->causes));
    uint64_t length_ns = 0;
    json_t *ranks = json_array();
    TALLY_EACH (row, &summary->causes, TALLY_PATH_RANKS) {
        length_ns += row->total_ns;
        json_array_append_new(ranks, json_pack("{sIso}", "rank", (json_int_t)row->number, "time_s",
                                               json_from_ns((double)row->total_ns)));
    }
    json_object_set_new(root, "critical_path",
                        json_pack("{sososososo}", "length_s", json_from_ns((double)length_ns),
                                  "functions", path_list(summary, TALLY_PATH_FUNCTIONS), "regions",
                                  path_list(summary, TALLY_PATH_REGIONS), "calls",
                                  path_list(summary, TALLY_PATH_CALLS), "ranks", ranks));
}
