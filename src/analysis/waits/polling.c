#include "analysis/waits/polling.h"

#include "analysis/profile/functions.h"
#include "trace/totals.h"
#include "util/common.h"

#define SHORTEST_SPIN_NS (200 * NS_PER_US) /* A fold this long has no work in its loop. */
#define WORK_IN_WAITING_DIVISOR 4

struct site_gaps {
    uint64_t site, gap_ns, cpu_ns;
};

void polling_open(struct polling *polling, struct location *location)
{
    *polling = (struct polling){.location = location, .sites = TABLE_OF(struct site_gaps, 1)};
}

void polling_close(struct polling *polling)
{
    table_free(&polling->sites);
}

/* Returns whether the gap since the latest fold is just a part of its loop. */
static bool add_gap(struct polling *polling, uint64_t until_ns)
{
    uint64_t gap_ns = until_ns - MIN(polling->fold_exit_ns, until_ns);
    polling->gaps_ns += gap_ns;
    if (gap_ns <= FOLD_GAP_NS || polling->idles ||
        polling->fold_exit_ns - polling->fold_enter_ns >= MAX(SHORTEST_SPIN_NS, gap_ns / 64))
        return true;
    struct site_gaps *gaps =
        gap_ns < LONG_GAP_NS ? NULL : table_get(&polling->sites, &polling->site);
    if (!gaps) {
        polling->work_ns += gap_ns;
        return false;
    }
    polling->doubt_ns += gap_ns;
    gaps->gap_ns += gap_ns;
    for (struct location_sample sample; location_take_sample(polling->location, until_ns, &sample);)
        gaps->cpu_ns += sample.ns >= polling->fold_exit_ns ? sample.cpu_ns : 0;
    return false;
}

/* Nothing is known of what the location did in a pause. */
static bool is_across_gap(const struct polling *polling, uint64_t until_ns)
{
    const struct location *location = polling->location;
    if (!rank_has_gaps(location->rank))
        return false;
    const uint64_t from_ticks =
        gap_ending_after(&location->rank->pauses, polling->fold_exit_ticks).from_ticks;
    return from_ticks < location->rank->end_ticks && location_ns(location, from_ticks) < until_ns;
}

void polling_add_fold(struct polling *polling, const struct event *fold, enum poll_verdict verdict)
{
    uint64_t enter_ns = location_ns(polling->location, fold->enter_ticks);
    if (!polling->open || is_across_gap(polling, enter_ns)) {
        polling->first_ns = polling->fold_enter_ns = enter_ns;
        polling->work_ns = polling->doubt_ns = polling->gaps_ns = polling->earlier_gaps_ns = 0;
    } else if (!add_gap(polling, enter_ns)) {
        polling->fold_enter_ns = enter_ns;
        polling->earlier_gaps_ns = polling->gaps_ns;
    }
    polling->open = true;
    polling->idles = verdict == POLLS_IDLE;
    polling->is_one_sided = fold->signature->kind != EVENT_POLL;
    polling->site = fold->signature->site;
    polling->fold_exit_ticks = fold->exit_ticks;
    polling->fold_exit_ns = location_ns(polling->location, fold->exit_ticks);
}

static bool sleeps(const struct polling *polling)
{
    const struct site_gaps *gaps = table_find(&polling->sites, &polling->site);
    uint64_t period_ns = polling->location->rank->process.sample_period_ns;
    return gaps && period_ns && polling->location->facts->sampled_from_ticks &&
           !thread_lacks_samples(polling->location->facts) && gaps->gap_ns >= 4 * period_ns &&
           gaps->cpu_ns < gaps->gap_ns / 4;
}

struct polled polling_end(struct polling *polling, uint64_t enter_ns)
{
    polling->open = false;
    if (is_across_gap(polling, enter_ns))
        return (struct polled){enter_ns};
    bool follows_fold = add_gap(polling, enter_ns);
    uint64_t work_ns = polling->work_ns + (sleeps(polling) ? 0 : polling->doubt_ns);
    if (polling->location->is_relay ||
        polling->first_ns + work_ns * WORK_IN_WAITING_DIVISOR <= enter_ns)
        return (struct polled){polling->first_ns, polling->gaps_ns};
    if (!follows_fold)
        return (struct polled){enter_ns};
    return (struct polled){polling->fold_enter_ns, polling->gaps_ns - polling->earlier_gaps_ns};
}
