/* The findings on threads that have nothing to do. */

#include "analysis/profile/context_groups.h"
#include "output/common/sentences.h"
#include "output/report/findings.h"
#include "output/report/labels.h"
#include "output/report/thread_evidence.h"

#define MAX_SERIAL_FINDINGS 2
#define POOR_EFFICIENCY 0.85

static void add_serial_code(struct findings *findings)
{
    size_t count = 0;
    LIST_EACH (culprit, findings->culprits) {
        const double idle_s = serial_seconds(findings, culprit);
        const double saving_s =
            MIN(delay_s(findings, culprit, idle_s), SECONDS(culprit->group->ns[CONTEXT_PATH]));
        if (count == MAX_SERIAL_FINDINGS || !is_worth_saving(findings, saving_s))
            continue;
        const bool is_work = culprit->group->class == ACTIVITY_IS_WORK && !culprit->group->action;
        buffer_format(&findings->text, "Serial code causes ");
        put_share_of_waiting(findings, idle_s);
        put_ranks(culprit->ranks, ": on rank", &findings->text);
        buffer_format(&findings->text, ", the other threads are idle while one is ");
        put_activity(findings, culprit);
        buffer_format(&findings->text, ". %s",
                      is_work ? "Parallelising it" : "Letting them work meanwhile");
        add_advice_on(findings, culprit,
                      (struct finding){.kind = "serial_code",
                                       .saving_s = saving_s,
                                       .fix = is_work
                                                  ? fix_of_culprit(findings, "parallelise", culprit)
                                                  : (struct finding_fix){0}});
        count++;
    }
}

/* For a loss that the machine and the findings from `first` on leave mostly unexplained. */
static void add_idle_threads(struct findings *findings, size_t first)
{
    const struct run_summary *summary = findings->summary;
    const struct pop_factors *factors = &summary->efficiency.factors;
    struct finding finding = {.kind = "idle_threads",
                              .saving_s = (1 - factors->threads) * factors->mpi * findings->wall_s};
    double explained_s = findings->no_core_s;
    for (size_t i = first; i < summary->findings.count; i++)
        explained_s += summary->findings.rows[i].saving_s;
    if (!(factors->threads < POOR_EFFICIENCY) || 2 * explained_s > finding.saving_s ||
        !is_worth_saving(findings, finding.saving_s))
        return;
    buffer_format(&findings->text,
                  "Outside MPI, the ranks' threads work for only %.0f%% of the time",
                  100 * factors->threads);
    if (summary->constructs.count || !summary->critical_path.functions.count) {
        buffer_format(&findings->text,
                      ", and no one place accounts for that. Using more ranks and fewer threads");
    } else {
        const struct code_place *longest = &summary->critical_path.functions.rows->code;
        finding.name = longest->function;
        buffer_format(
            &findings->text,
            ", and the run's length is set by %s. Keeping them all at work, or using more "
            "ranks and fewer threads,",
            function_label(longest, &findings->pool));
    }
    add_advice(findings, finding);
}

bool threads_explain(const struct findings *findings, const struct blame_summary *culprit)
{
    LIST_EACH (explained, findings->explained)
        if (*explained == culprit)
            return true;
    return culprit->among_threads_s >= culprit->caused_wait_s;
}

/* Threads that lack cores wait for each other wherever the scheduler stops one. */
void add_threads(struct findings *findings)
{
    const size_t first = findings->summary->findings.count;
    if (!findings->summary->efficiency.known)
        return;
    add_serial_code(findings);
    if (findings->no_core_s > MAX_NO_CORE_SHARE * findings->wall_s)
        return;
    add_constructs(findings);
    add_tiny_constructs(findings);
    add_idle_threads(findings, first);
}
