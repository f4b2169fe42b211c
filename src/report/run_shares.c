#include "report/run_shares.h"

#include "util/common.h"

#define LEAST_SECONDS 1e-9

double rank_recorded_seconds(const json_t *summary, const json_t *rank)
{
    if (!json_at(rank, "wall_s"))
        return 0;
    const double paused_s = json_number_at(rank, "paused_s");
    const bool ends_paused = paused_s > 0 && !json_at(rank, "finalize_s");
    return GREATER(
        json_number_at(ends_paused ? rank : json_at(summary, "run"), "wall_s") - paused_s, 0);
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
    return mpi_s / GREATER(summary_rank_seconds(summary), LEAST_SECONDS);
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

/* Over all threads that can wait. */
static double watched_seconds(const json_t *summary)
{
    double seconds = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank) {
        const double traced_s =
            json_number_at(rank, json_at(rank, "traced_s") ? "traced_s" : "wall_s");
        const double workers = json_at(rank, "workers") ? json_number_at(rank, "workers") : 1;
        seconds += workers * traced_s + (workers > 0 ? json_number_at(rank, "finalize_s") : 0);
    }
    return seconds;
}

double summary_wait_share(const json_t *summary)
{
    return summary_wait_seconds(summary) / GREATER(watched_seconds(summary), LEAST_SECONDS);
}
