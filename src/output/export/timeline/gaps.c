#include "output/export/timeline/gaps.h"
#include "analysis/model/stand_ins.h"

struct gaps gaps_of(struct export *export, const struct rank *rank, struct nesting *nesting)
{
    return (struct gaps){export, rank, nesting,
                         gap_ending_after(&rank->pauses, rank->process.start_ticks)};
}

static int64_t ns_of(const struct gaps *gaps, uint64_t ticks)
{
    const struct rank *rank = gaps->rank;
    ticks = MAX(ticks, rank->process.start_ticks);
    return ticks == UINT64_MAX ? INT64_MAX : export_ns(gaps->export, rank->number, ticks);
}

static bool next_is_pause(const struct gaps *gaps)
{
    const uint64_t from_ticks = gaps->next.from_ticks;
    const struct gap *pause = pause_around(&gaps->rank->pauses, from_ticks, from_ticks);
    return pause && pause->from_ticks == from_ticks;
}

static void end_gap(struct gaps *gaps, bool is_pause, int64_t ns)
{
    static const struct slice pause = {SLICE_PAUSED, .name = NAME_PAUSED, .calls = 1};
    static const struct slice other = {SLICE_UNTRACED, .name = NAME_UNTRACED, .calls = 1};
    gaps->export->is_cut |= !is_pause;
    nesting_end_gap(gaps->nesting, is_pause ? &pause : &other, ns);
}

static void pass_to(struct gaps *gaps, int64_t ns, bool is_timed_call)
{
    struct nesting *nesting = gaps->nesting;
    while (ns_of(gaps, gaps->next.from_ticks) <= ns) {
        const int64_t to_ns = ns_of(gaps, gaps->next.to_ticks);
        if (!nesting->in_gap && to_ns > nesting->now_ns)
            nesting_begin_gap(nesting, ns_of(gaps, gaps->next.from_ticks));
        if (ns < to_ns && !is_timed_call)
            return;
        if (nesting->in_gap)
            end_gap(gaps, next_is_pause(gaps), MIN(to_ns, ns));
        gaps->next = gap_ending_after(&gaps->rank->pauses, gaps->next.to_ticks);
    }
}

void gaps_pass(struct gaps *gaps, uint64_t ticks, bool is_timed_call)
{
    if (gaps->next.from_ticks <= ticks)
        pass_to(gaps, ns_of(gaps, ticks), is_timed_call);
}

void gaps_finish(struct gaps *gaps, int64_t end_ns, bool is_cut)
{
    struct nesting *nesting = gaps->nesting;
    if (!is_cut)
        pass_to(gaps, end_ns, false);
    else if (!nesting->in_gap)
        nesting_begin_gap(nesting, nesting->now_ns);
    nesting_leave_all(nesting, end_ns);
    if (nesting->in_gap)
        end_gap(gaps, !is_cut && next_is_pause(gaps), end_ns);
}
