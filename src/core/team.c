#include "core/team.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/exchange_mpi.h"
#include "core/claim.h"
#include "core/clock.h"
#include "core/clock_sync.h"
#include "core/stream.h"
#include "query/efficiency.h"
#include "report/merge.h"
#include "util/text.h"

/* Of the ranks that have something to say, picks one. Collective if the ranks may communicate. */
static bool is_speaker(const struct team *team, bool has_news)
{
    if (!team->verdict.everyone)
        return has_news && team->verdict.ours;
    uint32_t first = has_news ? team->rank : UINT32_MAX;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_UINT32_T, MPI_MIN, team->everyone);
    return first == team->rank;
}

static void complain_each(struct buffer *lines)
{
    for (const char *line = buffer_text(lines); *line; line = strchr(line, '\n') + 1)
        complain("%.*s", (int)strcspn(line, "\n"), line);
}

static struct path relative_if_below(const char *folder)
{
    struct path here;
    size_t length = getcwd(here.text, sizeof here.text) ? strlen(here.text) : 0;
    bool below = length && strncmp(folder, here.text, length) == 0 && folder[length] == '/';
    return path_format("%s", below ? folder + length + 1 : folder);
}

static void adopt_settings_of_rank_zero(struct team *team, const struct settings *settings)
{
    uint64_t shared[] = {settings->merge, settings->merge_timeout_ns};
    PMPI_Bcast(shared, COUNT_OF(shared), MPI_UINT64_T, 0, team->everyone);
    team->merge = shared[0];
    team->merge_timeout_ns = shared[1];
}

bool team_form(struct team *team, bool has_world, const struct job *job,
               const struct settings *settings, struct buffer *complaints)
{
    struct error error = {0};
    const uint32_t rank = team->rank;
    team->leaders = MPI_COMM_NULL;
    team->clock_domain = clock_domain();
    team->stream = claim_run(&team->run, rank, job, settings->folder.text, &error);
    if (team->stream < 0) {
        if (rank == 0)
            complain("%s; set MPIPROF_DIR. Running unprofiled.", error.text);
        return false;
    }
    team->shown_folder = relative_if_below(team->run.folder.text);
    team->verdict =
        has_world ? verdict_reach(&team->run, rank) : (struct verdict){.ours = rank == 0};
    if (team->verdict.everyone) {
        PMPI_Comm_dup(MPI_COMM_WORLD, &team->everyone);
        adopt_settings_of_rank_zero(team, settings);
    } else if (team->verdict.ours && has_world) {
        complain("not every rank is recording into %s; give all ranks the library, the same "
                 "settings and a shared folder. The ranks that have it record on their own.",
                 team->shown_folder.text);
    }
    if (is_speaker(team, complaints->size > 0))
        complain_each(complaints);

    struct path wanted;
    if (is_speaker(team, realpath(settings->folder.text, wanted.text) &&
                             strcmp(wanted.text, team->run.folder.text) != 0))
        complain("%s already holds a run. This one goes to %s.", settings->folder.text,
                 team->shown_folder.text);
    return true;
}

void team_start(struct team *team, const struct error *error)
{
    if (team->verdict.everyone) {
        team->leaders = clock_sync_leaders(team->everyone);
        clock_sync(team->leaders);
        if (team->rank == 0)
            verdict_remove(&team->run);
    }
    /* Being collective, this also keeps any rank from running ahead of the slowest start. */
    if (is_speaker(team, error_is_set(error)))
        complain("%s. Rank %u runs unprofiled.", error->text, team->rank);
}

static void name_the_merge(const struct team *team)
{
    struct buffer word = {0};
    text_as_shell_word(team->shown_folder.text, &word);
    complain("the run is recorded. For its summary: mpiprof merge %s", buffer_text(&word));
    buffer_free(&word);
}

void team_finish(struct team *team)
{
    struct mpi_exchange exchange;
    if (team->verdict.everyone) {
        mpi_exchange_open(&exchange, team->everyone);
        /* A rank that is early waits here, where it sleeps and leaves its core to the others. */
        exchange_barrier(&exchange.exchange);
        clock_sync(team->leaders);
    }
    stream_close();
    if (team->verdict.everyone && team->merge)
        merge_and_tell(&team->run, &exchange.exchange, (int64_t)GREATER(team->merge_timeout_ns, 1),
                       split_efficiency_in_job, team->shown_folder.text, STDERR_FILENO);
    else if (team->verdict.ours)
        name_the_merge(team);

    if (team->leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&team->leaders);
    if (team->verdict.everyone)
        PMPI_Comm_free(&team->everyone);
}
