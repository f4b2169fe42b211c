#include "analysis/summary/run_shares.h"

#include <string.h>

#include "analysis/waits/waits.h"
#include "util/common.h"

#define MIN_SECONDS 1e-9
#define MIN_STUCK_SHARE 0.005
#define MIN_WATCHED_SHARE 0.01
#define WHOLE_SHARE 0.9995

static double traced_seconds(const struct rank_summary *rank)
{
    return is_known(rank->traced_s) ? rank->traced_s : or_zero(rank->wall_s);
}

double rank_recorded_seconds(const struct run_summary *summary, const struct rank_summary *rank)
{
    if (!is_known(rank->wall_s))
        return 0;
    if (summary->selection.known)
        return rank->wall_s + or_zero(rank->finalize_s);
    const double paused_s = or_zero(rank->paused_s);
    const bool ends_early =
        rank->ends_paused == TRUTH_YES || (paused_s > 0 && !is_known(rank->finalize_s));
    return MAX((ends_early ? rank->wall_s + or_zero(rank->finalize_s) : summary->run.wall_s) -
                   paused_s,
               0);
}

double summary_rank_seconds(const struct run_summary *summary)
{
    double seconds = 0;
    LIST_EACH (rank, summary->ranks)
        seconds += rank_recorded_seconds(summary, rank);
    return seconds;
}

/* A summary that an earlier version stored does not say how long those threads lived. */
double rank_calling_seconds(const struct run_summary *summary, const struct rank_summary *rank)
{
    const double recorded_s = rank_recorded_seconds(summary, rank);
    const double own_s = or_zero(rank->wall_s) - or_zero(rank->paused_s);
    if (!is_known(rank->calling_s))
        return MAX(recorded_s * (double)MAX(rank->workers, 1), rank_mpi_seconds(rank));
    return recorded_s > 0 ? recorded_s + MAX(rank->calling_s - own_s, 0) : 0;
}

double summary_calling_seconds(const struct run_summary *summary)
{
    double seconds = 0;
    LIST_EACH (rank, summary->ranks)
        seconds += rank_calling_seconds(summary, rank);
    return seconds;
}

/* Threads that seldom work are not among the busy ones, but their time is in the tables. */
double summary_thread_seconds(const struct run_summary *summary)
{
    double seconds = 0;
    double listed_s = 0;
    LIST_EACH (rank, summary->ranks) {
        seconds += rank_recorded_seconds(summary, rank) *
                   (double)MAX(MAX(rank->busy_threads, rank->workers), 1);
        listed_s += or_zero(rank->mpi_s);
    }
    LIST_EACH (function, summary->functions)
        listed_s += function->self_s;
    LIST_EACH (region, summary->regions)
        listed_s = MAX(listed_s, region->self_s);
    return MAX(seconds, listed_s);
}

double rank_mpi_seconds(const struct rank_summary *rank)
{
    return or_zero(rank->mpi_s) + or_zero(rank->polling_s) + or_zero(rank->finalize_s);
}

double summary_mpi_share(const struct run_summary *summary)
{
    double mpi_s = 0;
    LIST_EACH (rank, summary->ranks)
        if (rank_recorded_seconds(summary, rank) > 0)
            mpi_s += rank_mpi_seconds(rank);
    return mpi_s / MAX(summary_calling_seconds(summary), MIN_SECONDS);
}

double summary_wait_seconds(const struct run_summary *summary)
{
    double wait_s = 0;
    LIST_EACH (kind, summary->waits)
        wait_s += kind->time_s;
    return wait_s;
}

double summary_wait_seconds_of(const struct run_summary *summary, const char *name)
{
    LIST_EACH (kind, summary->waits)
        if (strcmp(kind->kind, name) == 0)
            return kind->time_s;
    return 0;
}

/* A rank's time in MPI_Finalize is known only where the trace reaches that far. */
static double finalize_wait_seconds(const struct run_summary *summary)
{
    return summary_wait_seconds_of(summary, wait_kind_name(WAIT_FINALIZE));
}

double summary_watched_seconds(const struct run_summary *summary)
{
    double seconds = finalize_wait_seconds(summary);
    LIST_EACH (rank, summary->ranks)
        seconds += traced_seconds(rank) * (rank->workers == NO_COUNT ? 1 : (double)rank->workers);
    /* A wait that begins in a trace window is seen to its end. */
    return MAX(seconds, summary_wait_seconds(summary));
}

static double share_in_state(const struct run_summary *summary, const char *state)
{
    double seconds = 0;
    LIST_EACH (thread, summary->live.threads)
        if (strcmp(thread->state, state) == 0)
            seconds += thread->time_s;
    const double share = seconds / MAX(summary_rank_seconds(summary), MIN_SECONDS);
    return share >= MIN_STUCK_SHARE ? share : 0;
}

double summary_unreturned_share(const struct run_summary *summary)
{
    return share_in_state(summary, "inside");
}

double summary_unclear_share(const struct run_summary *summary)
{
    double unclear_s = 0;
    double all_s = 0;
    LIST_EACH (loop, summary->unclear_polls)
        unclear_s += loop->total_s;
    LIST_EACH (rank, summary->ranks)
        all_s += rank_recorded_seconds(summary, rank) * (double)MAX(rank->workers, 1);
    return unclear_s / MAX(all_s, MIN_SECONDS);
}

double summary_wait_share(const struct run_summary *summary)
{
    const double wait_s = summary_wait_seconds(summary);
    const double watched_s = summary_watched_seconds(summary);
    const double min_s = MIN_WATCHED_SHARE * summary->run.wall_s;
    if (!summary->waits.rows || summary_misses_calls(summary) || summary->deadlock.known ||
        (wait_s <= 0 && watched_s <= min_s))
        return NO_SHARE;
    const double share = wait_s / MAX(watched_s, MIN_SECONDS);
    const double polling =
        summary->live.suspected_deadlock.known ? share_in_state(summary, "polling") : 0;
    return summary_unreturned_share(summary) + polling > share ? NO_SHARE : share;
}

double summary_traced_share(const struct run_summary *summary)
{
    double traced_s = 0;
    double unpaused_s = 0;
    LIST_EACH (rank, summary->ranks) {
        traced_s += traced_seconds(rank);
        unpaused_s += or_zero(rank->wall_s) - or_zero(rank->paused_s);
    }
    if (traced_s >= WHOLE_SHARE * unpaused_s)
        return 1;
    return MIN((traced_s + finalize_wait_seconds(summary)) /
                   MAX(summary_rank_seconds(summary), MIN_SECONDS),
               WHOLE_SHARE);
}

double summary_unmeasured_share(const struct run_summary *summary)
{
    return summary->estimate.unmeasured_s / MAX(summary_watched_seconds(summary), MIN_SECONDS);
}

double summary_paused_share(const struct run_summary *summary)
{
    double paused_s = 0;
    LIST_EACH (rank, summary->ranks)
        paused_s += or_zero(rank->paused_s);
    return paused_s / MAX(paused_s + summary_rank_seconds(summary), MIN_SECONDS);
}

double summary_readable_ranks(const struct run_summary *summary)
{
    double count = (double)summary->run.ranks;
    LIST_EACH (rank, summary->ranks)
        count -= !is_known(rank->wall_s);
    return MAX(count, 1);
}
