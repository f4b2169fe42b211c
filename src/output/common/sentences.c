#include "output/common/sentences.h"

#include "analysis/summary/run_shares.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "util/hash.h"
#include "util/ranges.h"

#define MAX_RANGES 8

void put_count(struct buffer *out, int64_t count, const char *noun)
{
    buffer_format(out, "%s %s%s", figure_count((double)count).text, noun, count == 1 ? "" : "s");
}

void put_ranks(rank_list ranks, const char *noun, struct buffer *out)
{
    SCOPED(array) set = RANGES_EMPTY;
    LIST_EACH (rank, ranks)
        ranges_add(&set, (uint32_t)*rank, (uint32_t)*rank);
    if (*noun)
        buffer_format(out, "%s%s ", noun, ranks.count == 1 ? "" : "s");
    ranges_format(&set, MAX_RANGES, out);
}

void put_threads_per_rank(const struct run_summary *summary, struct buffer *line)
{
    int64_t least = INT64_MAX;
    int64_t most = 0;
    LIST_EACH (rank, summary->ranks) {
        least = rank->busy_threads > 0 ? MIN(least, rank->busy_threads) : least;
        most = MAX(most, rank->busy_threads);
    }
    if (most < 2)
        return;
    buffer_format(line, ", ");
    if (least < most)
        buffer_format(line, "%jd to ", least);
    buffer_format(line, "%jd threads per rank", most);
}

void put_programs(const struct run_summary *summary, struct buffer *line)
{
    SCOPED(table) programs = TABLE_OF(uint64_t, 1);
    LIST_EACH (rank, summary->ranks) {
        const size_t known = programs.entries.count;
        if (rank->program)
            table_get(&programs, &(uint64_t){hash_text(0, rank->program)});
        if (programs.entries.count > known)
            buffer_format(line, "%s%s", known ? " + " : "", rank->program);
    }
}

void put_waiting(const struct run_summary *summary, struct buffer *line)
{
    const double percent = 100 * summary_wait_share(summary);
    if (percent < 0)
        return;
    buffer_format(line, "%.0f%% of the run is spent waiting", percent);
    if (summary->estimate.known)
        buffer_format(
            line, ", give or take %.1f points",
            MAX(100 * summary->estimate.wait_error_s / summary_watched_seconds(summary), 0.1));
}

struct special_case {
    int64_t count;
    const char *words;
};

/* ", 3 never received, 1 ambiguous", or `otherwise` if every count is zero. */
static void put_exceptions(struct buffer *line, const struct special_case *exceptions,
                           const char *otherwise)
{
    const size_t size = line->size;
    for (; exceptions->words; exceptions++)
        if (exceptions->count > 0)
            buffer_format(line, ", %s %s", figure_count((double)exceptions->count).text,
                          exceptions->words);
    buffer_format(line, "%s. ", line->size == size ? otherwise : "");
}

void put_links(const struct run_summary *summary, struct buffer *line)
{
    const struct message_summary *messages = &summary->messages;
    const struct collective_summary *collectives = &summary->collectives;
    const struct special_case of_messages[] = {
        {messages->ambiguous, "of them ambiguous"},
        {messages->unmatched_sends, "sent and not received"},
        {messages->unmatched_receives, "received with no send"},
        {messages->leaving, "sent to other jobs"},
        {messages->entering, "received from other jobs"},
        {messages->half_traced, "with only one side traced"},
        {0},
    };
    const struct special_case of_collectives[] = {
        {collectives->incomplete, "not joined by every rank"},
        {collectives->mismatched, "with calls that differ between ranks"},
        {collectives->half_traced, "more that not all ranks traced"},
        {0},
    };
    if (!messages->known)
        return;
    buffer_format(line, "%s", summary->estimate.known ? "In the part that was analysed: " : "");
    put_count(line, messages->linked, "message");
    buffer_format(line, " linked");
    put_exceptions(line, of_messages, messages->linked > 0 ? ", none unmatched" : "");
    put_count(line, collectives->instances, "collective");
    put_exceptions(line, of_collectives, collectives->instances > 0 ? ", all matched" : "");
    if (summary_traced_share(summary) < 1 &&
        (collectives->incomplete > 0 || messages->unmatched_sends > 0 ||
         messages->unmatched_receives > 0))
        buffer_format(line, "The other sides may lie beyond the end of a rank's trace. ");
}

static void report_unreturned(const struct run_summary *summary, struct buffer *out)
{
    const double share = summary_unreturned_share(summary);
    if (share > 0)
        paragraph(
            out,
            "%s%% of the run is spent in calls that have not returned. That counts as time in "
            "MPI, but not as waiting, and the tables of calls leave it out.",
            figure_percent(share).text);
}

static void report_estimate(const struct run_summary *summary, struct buffer *out)
{
    const struct estimate_summary *estimate = &summary->estimate;
    SCOPED(buffer) line = {0};
    if (!estimate->known)
        return;
    buffer_format(&line, "Waits and their causes are estimated from %.2g%% of the run, in ",
                  100 * estimate->share);
    put_count(&line, estimate->slices, "slice");
    buffer_format(&line, " of %s", figure_duration(estimate->slice_s).text);
    if (estimate->whole_from_s < summary->run.wall_s)
        buffer_format(&line, " and the last %s",
                      figure_duration(summary->run.wall_s - estimate->whole_from_s).text);
    buffer_format(&line, ", and from every call of %s or more. Totals are exact.",
                  figure_duration(estimate->long_s).text);
    if (summary_unmeasured_share(summary) >= MIN_UNMEASURED_SHARE)
        buffer_format(&line,
                      " Of another %.0f%% of the run, spent in MPI, the waiting is not known.",
                      100 * summary_unmeasured_share(summary));
    if (estimate->has_more)
        buffer_format(&line, " `mpiprof merge` reads all that was recorded.");
    paragraph(out, "%s", buffer_text(&line));
}

void report_preamble(const struct run_summary *summary, struct buffer *out)
{
    report_hang(summary, out);
    report_unreturned(summary, out);
    report_estimate(summary, out);
    const double paused = summary_paused_share(summary);
    if (paused > 0)
        paragraph(out, "Recording was paused for %s%% of the run. All figures leave that out.",
                  figure_percent(paused).text);
}

void report_selection(const struct run_summary *summary, const struct selection_summary *selection,
                      struct buffer *out)
{
    SCOPED(buffer) line = {0};
    put_programs(summary, &line);
    if (selection->rank_count == summary->run.ranks) {
        buffer_format(&line, ", ");
        put_count(&line, summary->run.ranks, "rank");
    } else {
        buffer_format(&line, ", rank%s %s of %s", selection->rank_count == 1 ? "" : "s",
                      selection->ranks, figure_count((double)summary->run.ranks).text);
    }
    if (selection->from_s > 0 || selection->to_s < summary->run.wall_s)
        buffer_format(&line, ", from %.9g s to %.9g s of", selection->from_s, selection->to_s);
    else
        buffer_format(&line, ",");
    buffer_format(&line, " %s", figure_duration(summary->run.wall_s).text);
    if (selection->region)
        buffer_format(&line, ", in region %s", selection->region);
    paragraph(out, "mpiprof: %s", buffer_text(&line));
    paragraph(out, "Summed over ranks and threads, that is %s.",
              figure_duration(selection->time_s).text);
    LIST_EACH (lack, selection->lacks)
        paragraph(out, "%s", *lack);
}
