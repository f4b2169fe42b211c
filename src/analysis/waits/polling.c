#include "analysis/waits/polling.h"

#include "analysis/engine/shares.h"
#include "analysis/profile/functions.h"
#include "trace/skips.h"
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

static uint64_t cpu_ns_between(struct polling *polling, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t cpu_ns = 0;
    for (struct location_sample sample; location_take_sample(polling->location, to_ns, &sample);)
        cpu_ns += sample.ns >= from_ns ? sample.cpu_ns : 0;
    return cpu_ns;
}

static bool is_sleep(const struct polling *polling, uint64_t ns, uint64_t cpu_ns)
{
    const struct location *location = polling->location;
    const uint64_t period_ns = location->rank->process.sample_period_ns;
    return period_ns && location->facts->sampled_from_ticks &&
           !thread_lacks_samples(location->facts) && ns >= 4 * period_ns && cpu_ns < ns / 4;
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
    gaps->cpu_ns += cpu_ns_between(polling, polling->fold_exit_ns, until_ns);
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
        const uint64_t from_ns = polling->skipped_from_ns;
        polling->slept_in_skip =
            UNLIKELY(from_ns) && from_ns < enter_ns &&
            is_sleep(polling, enter_ns - from_ns, cpu_ns_between(polling, from_ns, enter_ns));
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

void polling_follow_skips(struct polling *polling, const struct event *event)
{
    const struct signature *signature = event->signature;
    if (signature->kind != EVENT_SKIP) {
        polling->skipped_from_ns *= !kind_communicates(signature->kind);
        return;
    }
    if (!(signature->flags & FLAG_PART) && !skip_only_polls(signature))
        polling->skipped_from_ns = 0;
    else if (!polling->skipped_from_ns && polling->open)
        polling->skipped_from_ns = polling->first_ns;
    const uint64_t from_ticks = polling->skipped_from_ns ? 0 : skip_polls_from(event);
    if (from_ticks)
        polling->skipped_from_ns = location_ns(polling->location, from_ticks);
    polling->open = false;
}

/* The polls in a skip are taken to be like those after it. */
static struct polled whole_series(const struct polling *polling, uint64_t enter_ns)
{
    const uint64_t from_ns = polling->skipped_from_ns;
    if (LIKELY(!from_ns) || from_ns > polling->first_ns || enter_ns <= polling->first_ns)
        return (struct polled){polling->first_ns, polling->gaps_ns};
    return (struct polled){
        from_ns, share_of(enter_ns - from_ns, polling->gaps_ns, enter_ns - polling->first_ns)};
}

static bool sleeps(const struct polling *polling)
{
    const struct site_gaps *gaps = table_find(&polling->sites, &polling->site);
    return polling->slept_in_skip || (gaps && is_sleep(polling, gaps->gap_ns, gaps->cpu_ns));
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
        return whole_series(polling, enter_ns);
    if (!follows_fold)
        return (struct polled){enter_ns};
    return (struct polled){polling->fold_enter_ns, polling->gaps_ns - polling->earlier_gaps_ns};
}
