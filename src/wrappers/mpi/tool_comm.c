#include "wrappers/mpi/tool_comm.h"

#include <unistd.h>

#include "core/job/claim.h"
#include "core/job/failure.h"
#include "core/job/scheduler.h"
#include "core/process/clock.h"
#include "core/process/state.h"
#include "core/stream/stream.h"
#include "trace/bundle.h"
#include "wrappers/merge_loader.h"
#include "wrappers/mpi/clock_sync.h"

#define MIN_BUNDLING_NS (150 * NS_PER_MS)
#define ENDING_NS (400 * NS_PER_MS) /* Of an automatic timeout, for that and to store all. */
#define MIN_SCRATCH_BYTES (8U << 20)
#define MAX_LOOSE_STREAMS 4       /* On a node. To copy so few into a bundle gains nothing. */
#define TOTALS_NS (30 * NS_PER_S) /* They are not cut short, so the ranks wait longer for them. */

/* Of the ranks that have something to say, picks one. Collective if the ranks may communicate. */
static bool is_chosen_to_tell(const struct tool_comm *tool_comm, bool has_news)
{
    if (!tool_comm->handshake.everyone)
        return has_news && tool_comm->handshake.ours;
    uint32_t first = has_news ? tool_comm->place.rank : MAX_RANKS;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_UINT32_T, MPI_MIN, tool_comm->everyone);
    return first == tool_comm->place.rank;
}

static void adopt_settings_of_rank_zero(struct tool_comm *tool_comm,
                                        const struct settings *settings)
{
    uint64_t shared[] = {settings->merge, settings->merge_timeout_ns};
    PMPI_Bcast(shared, COUNT_OF(shared), MPI_UINT64_T, 0, tool_comm->everyone);
    tool_comm->merge = shared[0];
    tool_comm->merge_timeout_ns = shared[1];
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

static int take_part(struct tool_comm *tool_comm, bool may_communicate, const struct job *job,
                     const struct settings *settings, struct error *error)
{
    if (!*job->key)
        return error_set(error, "out of memory");
    tool_comm->place.stream =
        claim_run(&tool_comm->place.run, tool_comm->place.rank, job, settings->folder.text,
                  may_communicate ? NULL : &tool_comm->handshake, error);
    if (tool_comm->place.stream < 0)
        return -1;
    if (may_communicate)
        tool_comm->handshake = handshake_reach(&tool_comm->place.run, tool_comm->place.rank, error);
    if (!error_is_set(error))
        return 0;
    close(tool_comm->place.stream);
    return -1;
}

bool tool_comm_form(struct tool_comm *tool_comm, bool has_world, const struct job *job,
                    const struct settings *settings, struct buffer *complaints)
{
    struct error error = {0};
    const uint32_t rank = tool_comm->place.rank;
    tool_comm->leaders = MPI_COMM_NULL;
    tool_comm->started_ns = monotonic_ns();
    tool_comm->max_size_bytes = settings->max_size_bytes;
    tool_comm->place.clock_domain = clock_domain();
    if (take_part(tool_comm, has_world && job->is_certain, job, settings, &error) < 0) {
        if (failure_is_mine_to_tell(job, rank))
            complain("%s%s. Running unprofiled.", error.text, *job->key ? "; set MPIPROF_DIR" : "");
        return false;
    }
    tool_comm->shown_folder = claim_shown(job, tool_comm->place.run.folder.text);
    if (tool_comm->handshake.everyone) {
        tool_comm->everyone = copy_of_world();
        adopt_settings_of_rank_zero(tool_comm, settings);
    } else if (tool_comm->handshake.ours && !job->is_certain) {
        complain("this launcher does not tell its jobs apart, so the ranks record on their own. To "
                 "have them work together, give each launch an MPIPROF_LAUNCH_ID of its own.");
    } else if (tool_comm->handshake.ours && has_world) {
        complain("not every rank is recording into %s; give all ranks the library, the same "
                 "settings and a shared folder. The ranks that have it record on their own.",
                 tool_comm->shown_folder.text);
    }
    if (is_chosen_to_tell(tool_comm, complaints->size > 0))
        complain_of_each(buffer_text(complaints));

    const char *obstacle = claim_obstacle(&tool_comm->place.run, job, settings->folder.text);
    if (is_chosen_to_tell(tool_comm, obstacle))
        complain("%s %s. This one goes to %s.", settings->folder.text, obstacle,
                 tool_comm->shown_folder.text);
    return true;
}

void tool_comm_start(struct tool_comm *tool_comm, const struct error *error)
{
    if (tool_comm->handshake.everyone) {
        tool_comm->leaders = clock_sync_leaders(tool_comm->everyone);
        clock_sync(tool_comm->leaders);
        if (tool_comm->place.rank == 0)
            handshake_remove(&tool_comm->place.run);
    }
    /* Being collective, this also keeps any rank from running ahead of the slowest start. */
    uint32_t failed = error_is_set(error);
    if (!tool_comm->handshake.everyone) {
        if (failed)
            recording_fail(error->text);
        return;
    }
    PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_UINT32_T, MPI_SUM, tool_comm->everyone);
    tool_comm->nobody_records = failed == tool_comm->place.run.ranks;
    if (!failed || !is_chosen_to_tell(tool_comm, error_is_set(error)))
        return;
    if (tool_comm->nobody_records)
        complain("%s. Running unprofiled.", error->text);
    else if (failed > 1)
        complain("%s. Rank %u and %u more run unprofiled.", error->text, tool_comm->place.rank,
                 failed - 1);
    else
        complain("%s. Rank %u runs unprofiled.", error->text, tool_comm->place.rank);
}

const struct merge_module *merge_module_load(struct exchange *exchange, struct error *error)
{
    static const struct merge_module *module;
    struct error failure = {0};
    module = module ? module : merge_module_open(&failure);
    const uint64_t last_failed = exchange_max(exchange, module ? 0 : exchange->worker + 1);
    if (last_failed == exchange->worker + 1)
        *error = failure;
    return last_failed ? NULL : module;
}

static int64_t time_to_work_ns(const struct tool_comm *tool_comm)
{
    return merge_timeout_ns(tool_comm->merge_timeout_ns, monotonic_ns() - tool_comm->started_ns) -
           (tool_comm->merge_timeout_ns == MERGE_TIMEOUT_AUTO ? ENDING_NS : 0);
}

/* What the rank's stream leaves of its share of the size cap. */
static uint64_t scratch_room_bytes(const struct tool_comm *tool_comm)
{
    const struct run_place *place = &tool_comm->place;
    struct stat stream = {0};
    stat(run_rank_file(&place->run, place->rank, RANK_STREAM).text, &stream);
    const uint64_t share_bytes = tool_comm->max_size_bytes / place->run.ranks;
    return MAX(share_bytes - MIN((uint64_t)stream.st_size, share_bytes), MIN_SCRATCH_BYTES);
}

/* Collective. How long the ranks may take to end the run, or zero. The one that has the least time
 * left decides. Half of that stays with the program's own ending, and the rest of the job script.
 */
static int64_t agree_on_budget_ns(struct tool_comm *tool_comm)
{
    struct exchange *exchange = &tool_comm->exchange.exchange;
    const int64_t own_left_ns = scheduler_time_left_ns(tool_comm->place.rank == 0);
    const int64_t left_ns =
        INT64_MAX - (int64_t)exchange_max(exchange, (uint64_t)(INT64_MAX - own_left_ns));
    const int64_t timeout_ns = time_to_work_ns(tool_comm);
    const int64_t budget_ns = merge_budget_ns(timeout_ns, left_ns);
    exchange->give_up_ns =
        monotonic_ns() + (budget_ns ? MIN(timeout_ns + TOTALS_NS, left_ns / 2) : 0);
    return budget_ns;
}

static void merge_within(struct tool_comm *tool_comm, int64_t budget_ns)
{
    struct exchange *exchange = &tool_comm->exchange.exchange;
    struct error error = {0};
    const struct merge_module *module = budget_ns ? merge_module_load(exchange, &error) : NULL;
    if (module)
        module->merge(&tool_comm->place.run, exchange, budget_ns, tool_comm->shown_folder.text);
    else if (error_is_set(&error))
        merge_leave_to_user(tool_comm->shown_folder.text, error.text);
    else if (!budget_ns && tool_comm->place.rank == 0)
        merge_leave_to_user(tool_comm->shown_folder.text, "the job's time limit is near");
}

/* Collective. A node has a clock of its own, and so one of the leaders. */
static uint32_t ranks_per_node(struct tool_comm *tool_comm)
{
    const uint32_t ranks = tool_comm->place.run.ranks;
    int leaders = 1;
    if (tool_comm->leaders != MPI_COMM_NULL)
        PMPI_Comm_size(tool_comm->leaders, &leaders);
    const uint64_t nodes = MAX(exchange_max(&tool_comm->exchange.exchange, (uint64_t)leaders), 1);
    return (uint32_t)MIN((ranks + nodes - 1) / nodes, MAX_BUNDLED_RANKS);
}

/* Collective. Where launchers fill node after node, each bundle is made where its streams were
 * written. */
static void bundle_until(struct tool_comm *tool_comm, uint32_t ranks, int64_t deadline_ns)
{
    const struct run_place *place = &tool_comm->place;
    exchange_barrier(&tool_comm->exchange.exchange);
    if (place->rank % ranks == 0 && !tool_comm->exchange.exchange.abandoned)
        bundle_streams(&place->run,
                       (struct bundling){place->rank, MIN(ranks, place->run.ranks - place->rank),
                                         place->run.max_scratch_bytes / 4 * ranks, deadline_ns});
}

static void finish_together(struct tool_comm *tool_comm)
{
    const uint32_t per_node = ranks_per_node(tool_comm);
    const bool bundles = per_node > MAX_LOOSE_STREAMS;
    const int64_t budget_ns = tool_comm->merge || bundles ? agree_on_budget_ns(tool_comm) : 0;
    stream_close();
    const int64_t deadline_ns = monotonic_ns() + budget_ns;
    tool_comm->place.run.max_scratch_bytes = scratch_room_bytes(tool_comm);
    if (tool_comm->merge)
        merge_within(tool_comm, budget_ns);
    else if (tool_comm->handshake.ours)
        merge_leave_to_user(tool_comm->shown_folder.text, "");
    if (bundles && budget_ns)
        bundle_until(tool_comm, per_node, MAX(deadline_ns, monotonic_ns() + MIN_BUNDLING_NS));
}

void tool_comm_finish(struct tool_comm *tool_comm)
{
    if (tool_comm->handshake.everyone) {
        mpi_exchange_open(&tool_comm->exchange, tool_comm->everyone);
        /* A rank that is early waits here, where it sleeps and leaves its core to the others. */
        exchange_barrier(&tool_comm->exchange.exchange);
        clock_sync(tool_comm->leaders);
    }
    if (tool_comm->handshake.everyone && !tool_comm->nobody_records) {
        finish_together(tool_comm);
    } else {
        stream_close();
        if (tool_comm->handshake.ours && !tool_comm->nobody_records)
            merge_leave_to_user(tool_comm->shown_folder.text, "");
    }

    if (tool_comm->exchange.exchange.abandoned)
        return; /* Freeing is collective too. */
    if (tool_comm->leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&tool_comm->leaders);
    if (tool_comm->handshake.everyone)
        PMPI_Comm_free(&tool_comm->everyone);
}
