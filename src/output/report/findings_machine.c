/* The findings that time is lost for lack of cores: to the job's own threads, or to the machine. */

#include <ctype.h>
#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/profile/crowding.h"
#include "output/common/sentences.h"
#include "output/report/findings.h"
#include "util/ranges.h"

#define MIN_SHARE_OF_RUN 0.05
#define MIN_QUEUED_IN_MPI_SHARE 0.2
#define MIN_PART_OF_WORST 4

static const struct rank_row *rank_row_of(const struct findings *findings, int64_t rank)
{
    return array_at(&findings->facts->ranks, (size_t)rank);
}

double no_core_share(const struct findings *findings, rank_list ranks)
{
    double queued_ns = 0;
    double off_cpu_ns = 0;
    LIST_EACH (rank, ranks) {
        queued_ns += (double)rank_row_of(findings, *rank)->queued_ns;
        off_cpu_ns += (double)rank_row_of(findings, *rank)->off_cpu_ns;
    }
    return off_cpu_ns > 0 ? queued_ns / off_cpu_ns : 0;
}

/* Zero where it is too small a part of the time in MPI to say that any one call had it. */
static double no_core_in_mpi_s(const struct findings *findings)
{
    double queued_s = 0;
    double mpi_s = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks) {
        queued_s += SECONDS(row->queued_in_mpi_ns);
        mpi_s += SECONDS(row->mpi_ns);
    }
    return queued_s >= MIN_QUEUED_IN_MPI_SHARE * mpi_s ? queued_s : 0;
}

bool lack_cores_in_mpi(const struct findings *findings, double time_s)
{
    return no_core_in_mpi_s(findings) >= time_s / 2;
}

/* Each rank's time off the CPU is taken to lie on the path as much as the rest of its time does. */
static double no_core_on_path_s(const struct findings *findings)
{
    const struct path_summary *path = &findings->summary->critical_path;
    double queued = 0;
    double off_cpu = 0;
    double calls_s = 0;
    LIST_EACH (part, path->ranks) {
        const struct rank_row *row = rank_row_of(findings, part->rank);
        const double weight = part->time_s / (double)MAX(row->useful_ns, 1);
        queued += weight * (double)row->queued_ns;
        off_cpu += weight * (double)row->off_cpu_ns;
    }
    LIST_EACH (call, path->calls)
        calls_s += strcmp(call->code.function, NAME_UNRETURNED) != 0 ? call->time_s : 0;
    return (off_cpu > 0 ? path_seconds(findings->summary, NAME_OFF_CPU) * queued / off_cpu : 0) +
           MIN(calls_s, no_core_in_mpi_s(findings));
}

static uint64_t no_core_ns(const struct rank_row *row)
{
    return (row->queued_ns + row->queued_in_mpi_ns) / MAX(row->workers, 1);
}

static void put_reason(struct findings *findings, const struct rank_row *worst)
{
    struct array sharing = ranks_sharing_cores(&findings->facts->ranks);
    const char *reason = "other processes or threads run there. Keeping them off the ranks' cores";
    if (2 * worst->stolen_ns > worst->queued_ns)
        reason = "the hypervisor takes it for other virtual machines. Dedicated cores";
    else if (ranges_have(&sharing, worst->rank))
        reason = "ranks share cores. A core for each rank";
    buffer_format(&findings->text, "%s", reason);
    array_free(&sharing);
}

static void put_crowd(struct findings *findings, const struct crowd *crowd, rank_list ranks,
                      double queued_share)
{
    struct buffer *text = &findings->text;
    buffer_format(text, "The job runs more busy threads than it has cores. ");
    if (crowd->ranks == 1)
        buffer_format(text, "Rank %" PRIu64 " has", crowd->row->rank);
    else
        buffer_format(text, "%" PRIu64 " ranks on %s have", crowd->ranks, crowd->row->host);
    buffer_format(text, " %" PRIu64 " threads on %" PRIu64 " CPU%s. The threads of ",
                  crowd->threads, crowd->cpus, crowd->cpus == 1 ? "" : "s");
    put_ranks(ranks, "rank", text);
    buffer_format(text, " are ready to run but without a core for %.0f%% of the time. ",
                  100 * queued_share);
    const size_t start = text->size;
    put_crowd_remedy(crowd, or_empty(findings->facts->process.mpi_library), text);
    if (text->size > start)
        text->data[start] = (uint8_t)toupper(text->data[start]);
}

/* A thread that spins for one that has no core loses far more than its own time in the queue. So
 * the bound is all but the work that the busiest thread has to do in any case. */
static bool add_oversubscription(struct findings *findings)
{
    struct crowd crowd;
    SCOPED(array) crowded = ranks_with_crowded_threads(&findings->facts->ranks, &crowd);
    struct finding finding = {.kind = "oversubscription", .name = NAME_OFF_CPU};
    double queued_s = 0;
    double threads_s = 0;
    double lost_s = 0;
    double needed_s = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks) {
        needed_s = MAX(needed_s, SECONDS(row->contention.work_ns));
        if (!ranges_have(&crowded, row->rank))
            continue;
        LIST_ADD(findings->arena, finding.ranks, (int64_t)row->rank);
        queued_s += SECONDS(row->contention.queued_ns);
        threads_s += SECONDS(row->wall_ns) *
                     (double)MAX(MAX(row->threading.busy_threads, row->contention.threads), 1);
        lost_s += SECONDS(row->contention.lost_ns);
    }
    finding.saving_s = MIN(lost_s, findings->summary->run.wall_s - needed_s);
    if (queued_s <= MIN_SHARE_OF_RUN * threads_s ||
        finding.saving_s <= MIN_SHARE_OF_RUN * findings->wall_s)
        return false;
    findings->no_core_s = MAX(findings->no_core_s, finding.saving_s);
    put_crowd(findings, &crowd, finding.ranks, MIN(queued_s / threads_s, 1));
    add_advice(findings, finding);
    return true;
}

void add_machine(struct findings *findings)
{
    findings->no_core_s = no_core_on_path_s(findings);
    if (add_oversubscription(findings) ||
        findings->no_core_s <= MIN_SHARE_OF_RUN * findings->wall_s)
        return;
    const struct rank_row *worst = rank_row_of(findings, 0);
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks)
        worst = no_core_ns(row) > no_core_ns(worst) ? row : worst;
    struct finding finding = {
        .kind = "machine", .name = NAME_OFF_CPU, .saving_s = findings->no_core_s};
    double lost_ns = 0;
    double wall_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks) {
        if (no_core_ns(row) * MIN_PART_OF_WORST >= no_core_ns(worst)) {
            LIST_ADD(findings->arena, finding.ranks, (int64_t)row->rank);
            lost_ns += (double)no_core_ns(row);
            wall_ns += (double)row->wall_ns;
        }
    }
    LIST_EACH (culprit, findings->summary->blame)
        if (strcmp(culprit->code.function, NAME_OFF_CPU) == 0)
            finding.worst = culprit->worst;
    buffer_format(&findings->text, "The machine holds the run up. ");
    put_ranks(finding.ranks, "Rank", &findings->text);
    buffer_format(&findings->text,
                  " %s ready to run but without a core for %.0f%% of the time, because ",
                  finding.ranks.count == 1 ? "is" : "are", 100 * lost_ns / MAX(wall_ns, 1));
    put_reason(findings, worst);
    add_advice(findings, finding);
}
