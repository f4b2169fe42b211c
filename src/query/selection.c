#include "query/selection.h"

#include <unistd.h>

#include "analysis/summary/run_shares.h"
#include "trace/thinning.h"

enum group {
    REPRESENTATIVES,
    OUTLIERS,
    CRITICAL_PATH
};

static const char *const groups[] = {"representatives", "outliers", "critical-path"};

bool run_is_pruned(const struct run *run)
{
    return access(run_file(run, RUN_PRUNED).text, F_OK) == 0;
}

const char *selection_group_name(size_t index)
{
    return index < COUNT_OF(groups) ? groups[index] : NULL;
}

/* False if it has a number that is no rank. */
static bool add_ranks(struct array *ranks, rank_list list)
{
    LIST_EACH (rank, list) {
        if (*rank < 0 || *rank >= MAX_RANKS)
            return false;
        ranges_add(ranks, (uint32_t)*rank, (uint32_t)*rank);
    }
    return true;
}

int selection_add_group(struct selection *selection, size_t group, struct error *error)
{
    const struct run_summary *summary = selection->merged->summary;
    struct array *ranks = &selection->ranks;
    if (ranges_count(ranks) == selection->run->ranks)
        return 0;
    const bool of_path = group == CRITICAL_PATH;
    bool known =
        of_path ? summary->critical_path.ranks.rows != NULL : summary->clusters.rows != NULL;
    LIST_EACH (row, summary->critical_path.ranks)
        known &= !of_path || add_ranks(ranks, (rank_list){&row->rank, 1});
    LIST_EACH (cluster, summary->clusters)
        known &= of_path ||
                 add_ranks(ranks, group == OUTLIERS ? cluster->outliers
                                                    : (rank_list){&cluster->representative, 1});
    if (known && group == OUTLIERS && !ranks->count)
        return error_set(error, "the run has no outliers; choose with --ranks or another --keep");
    if (known)
        return 0;
    return error_set(
        error, "--keep %s needs `%s`, which the run's summary does not have; choose with --ranks",
        groups[group], of_path ? "critical_path.ranks" : "clusters");
}

int selection_check(const struct selection *selection, struct error *error)
{
    const struct run *run = selection->run;
    const char *folder = run->folder.text;
    const struct range *last = array_last(&selection->ranks);
    const double wall_s = selection->merged->summary->run.wall_s;
    if (!last)
        return error_set(error, "no rank of %s is among those chosen", folder);
    if (last->last >= run->ranks)
        return error_set(error, "%s has no rank %u; its last is %u", folder, last->last,
                         run->ranks - 1);
    if (SECONDS(selection->window.from_ns) >= wall_s)
        return error_set(error, "%s ends at %.9g s, before --from", folder, wall_s);
    return 0;
}

struct window prune_kept_time(const struct run_summary *summary)
{
    const struct kept_time *pruned = &summary->run.pruned;
    struct window kept = WHOLE_TIME;
    if (pruned->known && is_known(pruned->from_s))
        kept.from_ns = seconds_to_ns(pruned->from_s);
    if (pruned->known && is_known(pruned->to_s))
        kept.to_ns = seconds_to_ns(pruned->to_s);
    return kept;
}

static uint64_t log2_of_ns(double seconds)
{
    return 63 - (uint64_t)__builtin_clzll((uint64_t)seconds_to_ns(1.5 * seconds) | 1);
}

/* The analysis has read only what all ranks have. */
static struct thinning_record common_thinning(const struct estimate_summary *estimate)
{
    const struct thinning_record thinning = {log2_of_ns(estimate->period_s),
                                             log2_of_ns(estimate->slice_s),
                                             (uint64_t)seconds_to_ns(estimate->long_s)};
    return estimate->thinned && thinning_is_sound(&thinning) ? thinning
                                                             : (struct thinning_record){0};
}

struct scope selection_scope(const struct selection *selection)
{
    const struct window window =
        window_overlap(selection->window, prune_kept_time(selection->merged->summary));
    const struct estimate_summary *estimate = &selection->merged->summary->estimate;
    return (struct scope){&selection->ranks,
                          window.from_ns,
                          window.to_ns,
                          selection->region,
                          common_thinning(estimate),
                          seconds_to_ns(estimate->whole_from_s)};
}

bool selection_is_whole(const struct selection *selection)
{
    return !selection->region && window_is_whole(selection->window) &&
           ranges_count(&selection->ranks) == selection->run->ranks;
}

static void add_unmeasured_calls(const struct run_summary *summary, struct arena *arena,
                                 text_list *lacks)
{
    SCOPED(buffer) names = {0};
    LIST_EACH (call, summary->calls)
        if (!is_known(call->wait_s))
            buffer_format(&names, "%s%s", names.size ? ", " : "", call->name);
    if (names.size)
        LIST_ADD(arena, *lacks,
                 pool_format(&arena->texts, "The slices miss most of any waiting in %s.",
                             buffer_text(&names)));
}

static text_list lacks_of(const struct selection *selection, uint64_t unread, bool lacks_samples)
{
    const struct run_summary *summary = selection->merged->summary;
    const struct scope scope = selection_scope(selection);
    struct arena *arena = &selection->merged->arena;
    text_list lacks;
    LIST_OPEN(lacks);
    if (run_is_pruned(selection->run))
        LIST_ADD(arena, lacks, "This is a pruned copy, so waits are not known.");
    else if (!summary->run.complete)
        LIST_ADD(arena, lacks,
                 "The run is incomplete. The figures are of what was recorded, and a call that has "
                 "not returned has no wait.");
    if (unread)
        LIST_ADD(arena, lacks,
                 pool_format(&arena->texts,
                             "Of the chosen ranks, %ju left no stream that can be read.",
                             (uintmax_t)unread));
    if (!summary_has_events(summary))
        LIST_ADD(arena, lacks,
                 "The run was recorded with MPIPROF_MODE=profile, so waits are not known, and only "
                 "samples say where MPI was called from.");
    else if (summary_traced_share(summary) < 1)
        LIST_ADD(
            arena, lacks,
            scope_cuts_time(&scope)
                ? "Only a part of the run was traced, and the rest is left out."
                : "Only a part of the run was traced, and waits are known only for that part.");
    if (summary->estimate.thinned)
        LIST_ADD(arena, lacks,
                 scope_cuts_time(&scope)
                     ? "The trace was thinned, so all figures are estimates from its slices."
                     : "The trace was thinned, so waits are estimates, and few "
                       "calls have their callers.");
    if (summary->estimate.thinned && !scope_cuts_time(&scope))
        add_unmeasured_calls(summary, arena, &lacks);
    if (summary_paused_share(summary) > 0)
        LIST_ADD(arena, lacks, "The time in which recording was paused is left out.");
    if (summary_misses_calls(summary))
        LIST_ADD(arena, lacks, "Some MPI calls were not recorded, and count as computing.");
    if (lacks_samples)
        LIST_ADD(arena, lacks,
                 "The sampler was off, so time outside MPI is not divided among functions.");
    return lacks;
}

struct selection_summary selection_describe(const struct selection *selection,
                                            const struct array *read, double time_s,
                                            bool lacks_samples)
{
    const struct scope scope = selection_scope(selection);
    struct arena *arena = &selection->merged->arena;
    const double wall_s = selection->merged->summary->run.wall_s;
    SCOPED(buffer) ranks = {0};
    ranges_format(read, 0, &ranks);
    return (struct selection_summary){
        true,
        arena_text(arena, buffer_text(&ranks)),
        selection->region,
        (int64_t)ranges_count(read),
        SECONDS(MAX(scope.from_ns, 0)),
        MIN(SECONDS(scope.to_ns), wall_s),
        time_s,
        lacks_of(selection, ranges_count(&selection->ranks) - ranges_count(read), lacks_samples)};
}
