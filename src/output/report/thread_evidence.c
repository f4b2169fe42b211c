#include "output/report/thread_evidence.h"

#include "analysis/profile/context_groups.h"
#include "output/report/findings.h"

static bool is_at(const struct profile_row *path, const struct call_place *site)
{
    const bool closes =
        is_named(site->call, CALL_OMP_PARALLEL) && is_named(path->name, CALL_OMP_JOIN);
    return (closes || strcmp(path->name, site->call) == 0) &&
           strcmp(path->function, or_empty(site->code.function)) == 0 &&
           (int64_t)path->line == (site->code.line == NO_COUNT ? 0 : site->code.line);
}

/* Not MPI, nor the runtime, nor the want of a core. */
static const struct blame_summary *own_culprit(const struct findings *findings,
                                               const struct profile_row *row)
{
    LIST_EACH (blame, findings->culprits) {
        const struct context_group *group = blame->group;
        if (group->key == row->culprit)
            return group->class == ACTIVITY_IS_OPENMP ||
                           (group->class == ACTIVITY_IS_OFF_CPU &&
                            no_core_share(findings, blame->ranks) > MAX_NO_CORE_SHARE)
                       ? NULL
                       : blame;
    }
    return NULL;
}

static const struct profile_row *path_of(const struct findings *findings,
                                         const struct profile_row *row)
{
    return row->among_threads_ns ? table_find(&findings->facts->causes.rows, &row->delayed_path)
                                 : NULL;
}

struct construct_blame blame_at(const struct findings *findings, const struct call_place *site)
{
    struct construct_blame found = {0};
    PROFILE_ROWS_EACH (path, &findings->facts->causes, ROW_WAIT_PATHS)
        found.waited_s += is_at(path, site) ? SECONDS(path->total_ns) : 0;
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_CULPRIT_PATHS) {
        const struct profile_row *path = path_of(findings, row);
        if (!path || !is_at(path, site))
            continue;
        const struct blame_summary *culprit = own_culprit(findings, row);
        const double among_s = SECONDS(row->among_threads_ns);
        found.whole_s += among_s;
        if (!culprit)
            continue;
        found.among_threads_s += among_s;
        found.lone_s += among_s * (double)row->lone_ns / (double)row->total_ns;
        /* Other ranks wait for a late first thread without a detour through its team. */
        found.caused_s += among_s * culprit->caused_wait_s / MAX(culprit->among_threads_s, among_s);
        if (!found.largest || row->among_threads_ns > found.largest->among_threads_ns) {
            found.largest = row;
            found.culprit = culprit;
        }
    }
    return found;
}

static double workers_of(const struct findings *findings, rank_list ranks)
{
    double workers = 0;
    LIST_EACH (rank, ranks)
        workers += (double)findings->summary->ranks.rows[*rank].workers;
    return MAX(workers, 1);
}

double delay_s(const struct findings *findings, const struct blame_summary *culprit,
               double waited_s)
{
    double all_ns = 0;
    double own_ns = 0;
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_CULPRITS) {
        if (row->culprit != culprit->group->key)
            continue;
        all_ns += (double)row->among_threads_ns;
        RANK_TIMES_EACH (time, &findings->facts->causes, row)
            own_ns += has_rank(culprit->ranks, time->rank) ? (double)time->part_ns : 0;
    }
    return waited_s * own_ns / MAX(all_ns, 1) / workers_of(findings, culprit->ranks);
}

double serial_seconds(const struct findings *findings, const struct blame_summary *culprit)
{
    double idle_s = 0;
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_CULPRIT_PATHS) {
        const struct profile_row *path = path_of(findings, row);
        if (path && is_named(path->name, CALL_OMP_IDLE) && own_culprit(findings, row) == culprit)
            idle_s += SECONDS(row->among_threads_ns);
    }
    return idle_s;
}
