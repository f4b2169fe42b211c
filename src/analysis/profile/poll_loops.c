#include "analysis/profile/poll_loops.h"

#include "analysis/engine/shares.h"
#include "analysis/profile/listeners.h"
#include "analysis/profile/poll_samples.h"
#include "trace/totals.h"

#define MIN_SERIES 16
#define MIN_SAMPLES 10
/* A loop that does nothing but poll takes about a third of this, if compiled and if interpreted. */
#define MAX_BARE_GAP_NS 100
#define MAX_BARE_SCRIPT_GAP_NS 1500

/* "Some" is a quarter or more. */
static bool is_some(uint64_t part, uint64_t whole)
{
    return part && part >= whole / 4 + (whole % 4 != 0);
}

/* A loop that waits is seldom left to start something, unless another thread gives it a job. */
static bool is_often_left(const struct rank *rank, const struct poll_total *polls)
{
    return rank->threads.entries.count == 1 &&
           (polls->series >= MIN_SERIES ? is_some(polls->interrupted, polls->series)
                                        : 2 * polls->interrupted > polls->series);
}

/* Whether the loop goes on until a poll finds something. A killed rank's may have been about to. */
static bool ends_on_success(const struct rank *rank, const struct poll_total *polls)
{
    return polls->series ? !is_some(MAX(polls->unanswered, polls->interrupted), polls->series)
                         : !rank->ended;
}

/* Of all that the program ran in the gaps, nearly nothing is more than a way to pass time. A loop
 * that ends by itself may read the clock because it measures its work by that. To convert and
 * compare a reading is the program's own code, and takes about a quarter as long again. */
static bool only_idles(const struct gap_samples *seen, bool awaits)
{
    const uint64_t timing_ns = seen->timing_ns + MIN(seen->timing_ns / 4, seen->busy_ns);
    const uint64_t idle_ns = seen->pausing_ns + (awaits ? timing_ns : 0);
    const uint64_t all_ns = seen->pausing_ns + seen->timing_ns + seen->busy_ns;
    return idle_ns && !is_some(all_ns - idle_ns, all_ns);
}

/* How much of the short gaps is the program's own code. Its samples may come from long gaps too. */
static uint64_t busy_gap_ns(uint64_t gap_ns, const struct gap_samples *seen, bool awaits)
{
    const uint64_t all_ns = seen->pausing_ns + seen->timing_ns + seen->overhead_ns + seen->busy_ns;
    const uint64_t busy_ns = seen->busy_ns + (awaits ? 0 : seen->timing_ns);
    return all_ns ? MIN(share_of(gap_ns, busy_ns, all_ns), gap_ns - MIN(all_ns - busy_ns, gap_ns))
                  : gap_ns;
}

static enum poll_verdict judge(const struct rank *rank, const struct poll_loop *loop,
                               const struct gap_samples *seen)
{
    const struct poll_total *polls = &loop->total;
    const bool awaits = ends_on_success(rank, polls);
    const uint64_t gap_ns = rank_ns(rank, polls->gap_ticks + polls->short_gap_ticks);
    const uint64_t busy_ns = busy_gap_ns(gap_ns, seen, awaits);
    const uint64_t per_poll_ns = busy_ns / MAX(polls->calls, 1);
    const uint64_t period_ns = rank->process.sample_period_ns;
    const bool is_script = code_address_module(polls->site) == MODULE_SCRIPT;
    if (is_often_left(rank, polls))
        return POLLS_WORK;
    if (only_idles(seen, awaits))
        return POLLS_IDLE;
    if (!awaits && seen->busy_ns > seen->overhead_ns && busy_ns >= MIN_SAMPLES * period_ns &&
        seen->is_of_site)
        return POLLS_WORK;
    if (per_poll_ns <= (is_script ? MAX_BARE_SCRIPT_GAP_NS : MAX_BARE_GAP_NS))
        return POLLS_WAIT;
    if (!awaits || is_some(seen->also_elsewhere_ns, seen->busy_ns) ||
        (per_poll_ns > FOLD_GAP_NS && is_some(seen->scattered_ns, seen->busy_ns)))
        return POLLS_WORK;
    const bool is_too_short_to_sample = gap_ns < 2 * period_ns;
    return is_too_short_to_sample || !is_some(busy_ns, gap_ns + rank_ns(rank, polls->ticks))
               ? POLLS_WAIT
               : POLLS_UNCLEAR;
}

void polling_judge(struct rank *rank, const struct run *run, struct symbols *symbols)
{
    if (rank->polls_judged)
        return;
    rank->polls_judged = true;
    struct poll_samples samples;
    poll_samples_open(&samples, rank, run, symbols);
    TABLE_EACH (struct poll_loop, loop, &rank->polls) {
        const struct gap_samples seen = poll_samples_of(&samples, loop);
        loop->verdict = rank_is_relay(rank, loop->thread) ? POLLS_WAIT : judge(rank, loop, &seen);
        loop->busy_ns = seen.busy_ns;
        loop->busiest_code = seen.busiest_code;
    }
    poll_samples_close(&samples);
    listeners_find(rank);
}

uint64_t loop_lost_ticks(const struct poll_loop *loop)
{
    if (loop->verdict == POLLS_WORK)
        return 0;
    return loop->total.gap_ticks +
           (loop->verdict == POLLS_UNCLEAR ? loop->total.short_gap_ticks : 0);
}
