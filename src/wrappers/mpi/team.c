#include "wrappers/mpi/team.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/process/budget.h"
#include "core/process/claim.h"
#include "core/process/clock.h"
#include "core/process/failure.h"
#include "core/process/scheduler.h"
#include "core/process/state.h"
#include "core/record/stream.h"
#include "util/text.h"
#include "wrappers/mpi/clock_sync.h"
#include "wrappers/mpi/merge_loader.h"

/* Of the ranks that have something to say, picks one. Collective if the ranks may communicate. */
static bool is_speaker(const struct team *team, bool has_news)
{
    if (!team->verdict.everyone)
        return has_news && team->verdict.ours;
    uint32_t first = has_news ? team->place.rank : MOST_RANKS;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_UINT32_T, MPI_MIN, team->everyone);
    return first == team->place.rank;
}

static void complain_each(struct buffer *lines)
{
    for (const char *line = buffer_text(lines); *line; line = strchr(line, '\n') + 1)
        complain("%.*s", (int)strcspn(line, "\n"), line);
}

static void adopt_settings_of_rank_zero(struct team *team, const struct settings *settings)
{
    uint64_t shared[] = {settings->merge, settings->merge_timeout_ns};
    PMPI_Bcast(shared, COUNT_OF(shared), MPI_UINT64_T, 0, team->everyone);
    team->merge = shared[0];
    team->merge_timeout_ns = shared[1];
}

/* After MPI_Comm_dup, Open MPI would look for non-blocking collectives in every poll of the run. */
static MPI_Comm copy_of_world(void)
{
    MPI_Group group;
    MPI_Comm copy;
    PMPI_Comm_group(MPI_COMM_WORLD, &group);
    PMPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &copy);
    PMPI_Group_free(&group);
    return copy;
}

static int take_part(struct team *team, bool may_communicate, const struct job *job,
                     const struct settings *settings, struct error *error)
{
    if (!*job->key)
        return error_set(error, "out of memory");
    team->place.stream = claim_run(&team->place.run, team->place.rank, job, settings->folder.text,
                                   may_communicate ? NULL : &team->verdict, error);
    if (team->place.stream < 0)
        return -1;
    if (may_communicate)
        team->verdict = verdict_reach(&team->place.run, team->place.rank, error);
    if (!error_is_set(error))
        return 0;
    close(team->place.stream);
    return -1;
}

bool team_form(struct team *team, bool has_world, const struct job *job,
               const struct settings *settings, struct buffer *complaints)
{
    struct error error = {0};
    const uint32_t rank = team->place.rank;
    team->leaders = MPI_COMM_NULL;
    team->place.clock_domain = clock_domain();
    if (take_part(team, has_world && job->is_certain, job, settings, &error) < 0) {
        if (failure_is_mine_to_tell(job, rank))
            complain("%s%s. Running unprofiled.", error.text, *job->key ? "; set MPIPROF_DIR" : "");
        return false;
    }
    team->shown_folder = claim_shown(job, team->place.run.folder.text);
    if (team->verdict.everyone) {
        team->everyone = copy_of_world();
        adopt_settings_of_rank_zero(team, settings);
    } else if (team->verdict.ours && !job->is_certain) {
        complain("this launcher does not tell its jobs apart, so the ranks record on their own. To "
                 "have them work together, give each launch an MPIPROF_LAUNCH_ID of its own.");
    } else if (team->verdict.ours && has_world) {
        complain("not every rank is recording into %s; give all ranks the library, the same "
                 "settings and a shared folder. The ranks that have it record on their own.",
                 team->shown_folder.text);
    }
    if (is_speaker(team, complaints->size > 0))
        complain_each(complaints);

    const char *hindrance = claim_hindrance(&team->place.run, job, settings->folder.text);
    if (is_speaker(team, hindrance))
        complain("%s %s. This one goes to %s.", settings->folder.text, hindrance,
                 team->shown_folder.text);
    return true;
}

void team_start(struct team *team, const struct error *error)
{
    if (team->verdict.everyone) {
        team->leaders = clock_sync_leaders(team->everyone);
        clock_sync(team->leaders);
        if (team->place.rank == 0)
            verdict_remove(&team->place.run);
    }
    /* Being collective, this also keeps any rank from running ahead of the slowest start. */
    uint32_t failed = error_is_set(error);
    if (!team->verdict.everyone) {
        if (failed)
            recording_fail(error->text);
        return;
    }
    PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_UINT32_T, MPI_SUM, team->everyone);
    team->nobody_records = failed == team->place.run.ranks;
    if (!failed || !is_speaker(team, error_is_set(error)))
        return;
    if (team->nobody_records)
        complain("%s. Running unprofiled.", error->text);
    else if (failed > 1)
        complain("%s. Rank %u and %u more run unprofiled.", error->text, team->place.rank,
                 failed - 1);
    else
        complain("%s. Rank %u runs unprofiled.", error->text, team->place.rank);
}

static void name_the_merge(const struct team *team, const char *lead)
{
    struct buffer word = {0};
    text_as_shell_word(team->shown_folder.text, &word);
    complain("%sthe run is recorded. For its summary: mpiprof merge %s", lead, buffer_text(&word));
    buffer_free(&word);
}

/* The rank that has the least time left decides. */
static void merge_in_time(struct team *team)
{
    struct exchange *exchange = &team->exchange.exchange;
    const int64_t own_left_ns = scheduler_time_left_ns(team->place.rank == 0);
    const int64_t left_ns =
        INT64_MAX - (int64_t)exchange_max(exchange, (uint64_t)(INT64_MAX - own_left_ns));
    const struct budget budget = budget_within((int64_t)team->merge_timeout_ns, left_ns);
    exchange->give_up_ns = monotonic_ns() + budget.patience_ns;
    stream_close();
    struct error error = {0};
    const struct merge_module *module = budget.work_ns ? merge_module_load(exchange, &error) : NULL;
    if (module)
        module->merge(&team->place.run, exchange, budget.work_ns, team->shown_folder.text);
    else if (error_is_set(&error))
        name_the_merge(team, path_format("%s, but ", error.text).text);
    else if (!budget.work_ns && team->place.rank == 0)
        name_the_merge(team, "the job's time limit is near, but ");
}

void team_finish(struct team *team)
{
    if (team->verdict.everyone) {
        mpi_exchange_open(&team->exchange, team->everyone);
        /* A rank that is early waits here, where it sleeps and leaves its core to the others. */
        exchange_barrier(&team->exchange.exchange);
        clock_sync(team->leaders);
    }
    if (team->verdict.everyone && team->merge && !team->nobody_records) {
        merge_in_time(team);
    } else {
        stream_close();
        if (team->verdict.ours && !team->nobody_records)
            name_the_merge(team, "");
    }

    if (team->exchange.exchange.abandoned)
        return; /* Freeing is collective too. */
    if (team->leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&team->leaders);
    if (team->verdict.everyone)
        PMPI_Comm_free(&team->everyone);
}
