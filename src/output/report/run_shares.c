#include "output/report/run_shares.h"

#include <string.h>

#include "analysis/waits/waits.h"
#include "util/common.h"

#define MIN_SECONDS 1e-9
#define MIN_WATCHED_SHARE 0.01
#define WHOLE_SHARE 0.9995

static double traced_seconds(const json_t *rank)
{
    return json_number_at(rank, json_at(rank, "traced_s") ? "traced_s" : "wall_s");
}

double rank_recorded_seconds(const json_t *summary, const json_t *rank)
{
    if (!json_at(rank, "wall_s"))
        return 0;
    const double paused_s = json_number_at(rank, "paused_s");
    const bool ends_paused = paused_s > 0 && !json_at(rank, "finalize_s");
    return MAX(json_number_at(ends_paused ? rank : json_at(summary, "run"), "wall_s") - paused_s,
               0);
}

double summary_rank_seconds(const json_t *summary)
{
    double seconds = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        seconds += rank_recorded_seconds(summary, rank);
    return seconds;
}

double rank_mpi_seconds(const json_t *rank)
{
    return json_number_at(rank, "mpi_s") + json_number_at(rank, "polling_s") +
           json_number_at(rank, "finalize_s");
}

double summary_mpi_share(const json_t *summary)
{
    double mpi_s = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        if (rank_recorded_seconds(summary, rank) > 0)
            mpi_s += rank_mpi_seconds(rank);
    return mpi_s / MAX(summary_rank_seconds(summary), MIN_SECONDS);
}

double summary_wait_seconds(const json_t *summary)
{
    double wait_s = 0;
    size_t index;
    json_t *kind;
    json_array_foreach (json_at(summary, "waits"), index, kind)
        wait_s += json_number_at(kind, "time_s");
    return wait_s;
}

/* A rank's time in MPI_Finalize is known only where the trace reaches that far. */
static double finalize_wait_seconds(const json_t *summary)
{
    size_t index;
    json_t *kind;
    json_array_foreach (json_at(summary, "waits"), index, kind)
        if (strcmp(json_text_at(kind, "kind"), wait_kind_name(WAIT_FINALIZE)) == 0)
            return json_number_at(kind, "time_s");
    return 0;
}

double summary_watched_seconds(const json_t *summary)
{
    double seconds = finalize_wait_seconds(summary);
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        seconds +=
            traced_seconds(rank) * (json_at(rank, "workers") ? json_number_at(rank, "workers") : 1);
    return seconds;
}

bool summary_misses_calls(const json_t *summary)
{
    return json_is_true(json_at(summary, "run.missed_calls"));
}

double summary_wait_share(const json_t *summary)
{
    const double wait_s = summary_wait_seconds(summary);
    const double watched_s = summary_watched_seconds(summary);
    const double min_s = MIN_WATCHED_SHARE * json_number_at(summary, "run.wall_s");
    if (!json_at(summary, "waits") || summary_misses_calls(summary) ||
        (wait_s <= 0 && watched_s <= min_s))
        return NO_SHARE;
    return wait_s / MAX(watched_s, MIN_SECONDS);
}

double summary_traced_share(const json_t *summary)
{
    double traced_s = 0;
    double unpaused_s = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank) {
        traced_s += traced_seconds(rank);
        unpaused_s += json_number_at(rank, "wall_s") - json_number_at(rank, "paused_s");
    }
    if (traced_s >= WHOLE_SHARE * unpaused_s)
        return 1;
    return MIN((traced_s + finalize_wait_seconds(summary)) /
                   MAX(summary_rank_seconds(summary), MIN_SECONDS),
               WHOLE_SHARE);
}

double summary_paused_share(const json_t *summary)
{
    double paused_s = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        paused_s += json_number_at(rank, "paused_s");
    return paused_s / MAX(paused_s + summary_rank_seconds(summary), MIN_SECONDS);
}

double summary_readable_ranks(const json_t *summary)
{
    double count = json_number_at(summary, "run.ranks");
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        count -= !json_at(rank, "wall_s");
    return MAX(count, 1);
}
