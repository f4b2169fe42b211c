/* Findings on what the kernel does for the program. */

#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "output/report/findings.h"
#include "output/report/labels.h"

#define MIN_PAGING_SHARE 0.05 /* Of the run. */
#define MIN_PART_OF_WORST 0.5
#define MAX_FIRST_TOUCH_NS_PER_BYTE 2.0

/* The first keeps large blocks in the heap, and the second keeps the heap from shrinking. */
#define MALLOC_SETTINGS "MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=100000000000"

/* The time in page faults beyond that of touching the rank's memory once. Huge pages take fewer
 * faults than their size suggests, so the time that a first touch can take bounds that too. */
static double repeated_paging_s(const struct rank_row *row)
{
    const double peak_bytes = (double)row->peak_memory_bytes;
    const double ns = (double)MIN(row->paging_ns, row->usage.system_ns);
    const double touched_bytes = (double)row->usage.minor_faults * (double)row->usage.page_bytes;
    const double first_ns =
        MIN(ns * peak_bytes / MAX(touched_bytes, 1), peak_bytes * MAX_FIRST_TOUCH_NS_PER_BYTE);
    return peak_bytes > 0 && first_ns < ns / 2 ? SECONDS(ns - first_ns) : 0;
}

void add_page_faults(struct findings *findings)
{
    struct finding finding = {.kind = "page_faults"};
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks)
        finding.saving_s = MAX(finding.saving_s, repeated_paging_s(row));
    if (finding.saving_s <= MIN_PAGING_SHARE * findings->wall_s)
        return;
    double paging_ns = 0;
    double recorded_ns = 0;
    double faults = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks) {
        if (repeated_paging_s(row) < MIN_PART_OF_WORST * finding.saving_s)
            continue;
        LIST_ADD(findings->arena, finding.ranks, (int64_t)row->rank);
        paging_ns += (double)row->paging_ns;
        recorded_ns += (double)(row->wall_ns - MIN(row->paused_ns, row->wall_ns));
        faults += (double)row->usage.minor_faults;
    }
    const size_t earlier = findings->summary->findings.count;
    const bool is_one = finding.ranks.count == 1;
    put_ranks(finding.ranks, "Rank", &findings->text);
    buffer_format(&findings->text, " %s %.0f%% of the time in the kernel on %s page faults%s",
                  is_one ? "spends" : "spend", 100 * MIN(paging_ns / MAX(recorded_ns, 1), 1),
                  figure_count(faults / (double)MAX(finding.ranks.count, 1)).text,
                  is_one ? "" : " each");
    LIST_EACH (part, findings->summary->kernel) {
        if (action_named(part->action) != ACTION_PAGE_FAULT)
            continue;
        finding.name = part->code.function;
        buffer_format(&findings->text, ", above all in %s",
                      function_label(&part->code, &findings->pool));
        break;
    }
    buffer_format(
        &findings->text,
        ", because freed memory goes back to the system and is then needed again. Reusing "
        "the buffers, or setting " MALLOC_SETTINGS " so that malloc keeps them,");
    add_advice(findings, finding);
    /* If all ranks gain, so does the run. It may gain more, since memory that stays is in the
     * cache. */
    const struct run_summary *summary = findings->summary;
    if ((double)finding.ranks.count >= findings->ranks && summary->findings.count > earlier)
        finding_take_prediction(&summary->findings.rows[earlier], finding.saving_s,
                                findings->arena);
}
