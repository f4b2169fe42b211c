#include "output/report/episodes.h"

#include <math.h>
#include <string.h>

#include "analysis/blame/sweeper.h"
#include "analysis/summary/run_shares.h"
#include "output/report/context_words.h"

#define MIN_RUN_SECONDS 1.0
#define MIN_SHARE_OF_PEAK 0.2    /* For a bin to be a part of the episode. */
#define MIN_SHARE_OF_EXCESS 0.85 /* That the episode must hold. */
#define MIN_SHARE_OF_BINS 0.9    /* Of the episode's, that must be parts of it. */
#define MAX_SHARE_OF_RUN 0.75
#define MIN_SHARE_OF_EXTRA 0.5
#define MAX_SHARE_IN_FINALIZE 0.1
#define MAX_REST_OF_STALL 0.15
#define MIN_ESTIMATED_BINS 8 /* A few slices may have met, by chance, what happens all along. */

/* For each bin, how much more of the culprit the busiest thread has than the mean of the others. */
static void find_excess(const struct findings *findings, const struct context_group *group,
                        double *excess_s)
{
    const char *name = *group->routine && !*group->stand_in ? group->routine : group_name(group);
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_UTILIZATION)
        if (row->bin < MAX_BINS && strcmp(row->name, name) == 0)
            excess_s[row->bin] = SECONDS(row->max_ns) - SECONDS(row->total_ns - row->max_ns) /
                                                            MAX(findings->workers - 1, 1);
}

static struct episode episode_in_bins(const struct findings *findings,
                                      const struct context_group *group, double extra_s)
{
    const struct run_facts *facts = findings->facts;
    double excess_s[MAX_BINS] = {0};
    find_excess(findings, group, excess_s);
    double peak_s = 0;
    double all_s = 0;
    for (size_t bin = 0; bin < MAX_BINS; bin++) {
        peak_s = MAX(peak_s, excess_s[bin]);
        all_s += excess_s[bin];
    }
    size_t first = 0;
    size_t end = 0;
    double parts = 0;
    double held_s = 0;
    for (size_t bin = 0; bin < MAX_BINS; bin++) {
        if (excess_s[bin] <= MIN_SHARE_OF_PEAK * peak_s)
            continue;
        first = parts++ ? first : bin;
        end = bin + 1;
        held_s += excess_s[bin];
    }
    const double bin_s = SECONDS(utilization_bin_ns((uint64_t)facts->wall_ns, &facts->thinning));
    return (struct episode){
        held_s > MAX(MIN_SHARE_OF_EXCESS * all_s, MIN_SHARE_OF_EXTRA * extra_s) &&
            parts >= MIN_SHARE_OF_BINS * (double)(end - first) &&
            (parts >= MIN_ESTIMATED_BINS || !is_thinned(&facts->thinning)),
        (double)first * bin_s, MIN((double)end * bin_s, SECONDS(facts->wall_ns))};
}

struct episode episode_of(const struct findings *findings, const struct blame_summary *culprit,
                          double extra_s)
{
    const double wall_s = SECONDS(findings->facts->wall_ns);
    const struct worst_wait *worst = &culprit->worst;
    const bool is_one_stall =
        worst->known && worst->end_s < wall_s &&
        fabs(worst->end_s - worst->start_s - extra_s) < MAX_REST_OF_STALL * extra_s;
    /* Ranks that drift apart differ at the end, whenever that began. */
    const bool keep_step =
        summary_wait_seconds_of(findings->summary, wait_kind_name(WAIT_FINALIZE)) <
        MAX_SHARE_IN_FINALIZE * culprit->caused_wait_s;
    const struct episode found = is_one_stall ? (struct episode){true, worst->start_s, worst->end_s}
                                 : keep_step  ? episode_in_bins(findings, culprit->group, extra_s)
                                              : (struct episode){0};
    return wall_s >= MIN_RUN_SECONDS && findings->wall_s >= MAX_SHARE_OF_RUN * wall_s &&
                   found.end_s - found.start_s <= MAX_SHARE_OF_RUN * wall_s && found.known
               ? found
               : (struct episode){0};
}
