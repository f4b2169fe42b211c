/* The POP efficiencies of the run, of each executable, and of each top-level region. */

#include "analysis/engine/shares.h"
#include "output/report/json_parts.h"
#include "output/report/run_shares.h"
#include "util/common.h"
#include "util/hash.h"

struct useful_time {
    uint64_t key;
    const char *name;
    uint64_t ranks, sum_ns, max_ns;
};

/* A rank's useful time as if it had gone on in its pauses as it did outside them. False for one
 * that has no say: a relay, or one that was paused throughout. */
static bool find_useful_ns(const struct summary *summary, const struct rank_row *row, uint64_t *ns)
{
    const uint64_t wall_ns = (uint64_t)summary->wall_ns;
    if (!row->readable || !row->workers || row->paused_ns > row->wall_ns - row->wall_ns / 1000)
        return false;
    const struct tally_row *waits = tally_find(
        &summary->causes, (struct tally_row){.kind = TALLY_WAIT_RANKS, .number = row->rank});
    const uint64_t waiting_ns = waits && summary->has_waits ? waits->self_ns / row->workers : 0;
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

static json_t *efficiency_of(const struct useful_time *useful, uint64_t length_ns)
{
    double mean_ns = (double)useful->sum_ns / (double)MAX(useful->ranks, 1);
    double balance = useful->max_ns ? mean_ns / (double)useful->max_ns : 1;
    double communication = length_ns ? MIN((double)useful->max_ns / (double)length_ns, 1) : 1;
    return json_pack("{sfsfsf}", "parallel", balance * communication, "load_balance", balance,
                     "communication", communication);
}

static void add_part(json_t *parts, const struct useful_time *useful, uint64_t length_ns)
{
    json_t *part = json_pack("{sosIso}", "name", json_from_text(useful->name), "ranks",
                             (json_int_t)useful->ranks, "time_s", json_from_ns((double)length_ns));
    json_t *efficiency = efficiency_of(useful, length_ns);
    json_object_update(part, efficiency);
    json_decref(efficiency);
    json_array_append_new(parts, part);
}

static json_t *of_regions(const struct tally *causes)
{
    json_t *regions = json_array();
    TALLY_EACH (region, causes, TALLY_TOP_REGIONS) {
        const struct tally_row *useful = tally_find(
            causes, (struct tally_row){.kind = TALLY_TOP_REGIONS_USEFUL, .name = region->name});
        if (useful)
            add_part(regions,
                     &(struct useful_time){0, region->name, useful->ranks, useful->total_ns,
                                           useful->rank_max_ns},
                     region->rank_max_ns);
    }
    return regions;
}

void json_add_efficiency(json_t *root, const struct summary *summary)
{
    if (summary_misses_calls(root))
        return;
    const uint64_t wall_ns = (uint64_t)summary->wall_ns;
    struct useful_time all = {0};
    struct table programs = TABLE_OF(struct useful_time, 1);
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        uint64_t ns = 0;
        struct useful_time *program =
            find_useful_ns(summary, row, &ns)
                ? table_get(&programs, &(uint64_t){hash_text(0, row->program)})
                : NULL;
        if (program) {
            add_rank(program, row->program, ns);
            add_rank(&all, row->program, ns);
        }
    }
    if (!all.ranks)
        return;
    json_t *executables = json_array();
    TABLE_EACH (const struct useful_time, program, &programs)
        add_part(executables, program, wall_ns);
    table_free(&programs);

    json_t *efficiency = efficiency_of(&all, wall_ns);
    json_object_set_new(efficiency, "serialisation", json_null());
    json_object_set_new(efficiency, "transfer", json_null());
    json_object_set_new(efficiency, "executables", executables);
    json_object_set_new(efficiency, "regions",
                        summary->has_causes ? of_regions(&summary->causes) : json_null());
    json_object_set_new(root, "efficiency", efficiency);
}
