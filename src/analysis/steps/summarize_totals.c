/* The first step of the analysis: symbols, totals, and a first fit of the clocks. */

#include <errno.h>
#include <unistd.h>

#include "analysis/engine/tags.h"
#include "analysis/profile/crowding.h"
#include "analysis/profile/rank_summary.h"
#include "analysis/steps/steps.h"

static const struct layout rank_row_layout = LAYOUT(RECORD_RANK_ROW, struct rank_row, last_call);

static void absorb(void *state, struct cursor in)
{
    struct summary *summary = state;
    for (struct section section; section_next(&in, &section);) {
        struct rank_row row;
        if (record_read(&section, &rank_row_layout, &row, &summary->pool))
            array_push(&summary->ranks, &row);
        if (!summary->process.program)
            record_read(&section, &process_layout, &summary->process, &summary->pool);
        profile_table_absorb(&summary->totals, &section);
        warnings_absorb(&summary->warnings, &section);
        clock_evidence_absorb(&summary->evidence, &section);
    }
}

static void pack(void *state, struct buffer *out)
{
    const struct summary *summary = state;
    if (summary->process.program)
        record_write(out, &process_layout, &summary->process);
    record_write_all(out, &rank_row_layout, &summary->ranks);
    profile_table_pack(&summary->totals, out);
    warnings_pack(&summary->warnings, out);
    clock_evidence_pack(&summary->evidence, out);
}

static void keep_process(struct summary *summary, const struct process_record *process)
{
    struct buffer packed = {0};
    record_write(&packed, &process_layout, process);
    absorb(summary, cursor_over(&packed));
    buffer_free(&packed);
}

static void add_unreadable(struct summary *summary, const struct run *run, uint32_t number,
                           const struct error *error)
{
    if (access(run_rank_file(run, number, RANK_STREAM).text, F_OK) < 0 && errno == ENOENT)
        warn(&summary->warnings, number, "no stream was found, so the run is incomplete.");
    else
        warn(&summary->warnings, number, "%s, so the run is incomplete.", error->text);
    array_push(&summary->ranks, &(struct rank_row){.rank = number});
}

/* A rank that has numbered events must be loaded again, when all their descriptions are known. */
static void want_symbols(struct summary *summary, struct worker *worker)
{
    for (uint32_t number = worker->first_rank; number < worker->end_rank; number++) {
        struct rank rank;
        struct error told_later = {0};
        const bool loaded = rank_load_totals(&rank, worker->run, number, &told_later) == 0;
        if (loaded)
            symbols_want(&summary->symbols, &rank);
        if (loaded && worker->first_rank + 1 == worker->end_rank && !rank.numbers.used) {
            summary->only_rank = rank;
            worker->only_rank = &summary->only_rank;
        } else {
            rank_free(&rank);
        }
    }
}

static void add_rank(struct summary *summary, struct worker *worker, struct rank *rank)
{
    keep_process(summary, &rank->process);
    summary_add_rank(summary, worker, rank);
}

static void add_ranks(struct summary *summary, struct worker *worker)
{
    if (worker->only_rank) {
        add_rank(summary, worker, worker->only_rank);
        return;
    }
    for (uint32_t number = worker->first_rank; number < worker->end_rank; number++) {
        struct rank rank;
        struct error error = {0};
        if (rank_load_totals(&rank, worker->run, number, &error) == 0)
            add_rank(summary, worker, &rank);
        else
            add_unreadable(summary, worker->run, number, &error);
        rank_free(&rank);
    }
}

static void conclude(struct summary *summary, struct worker *worker)
{
    if (!summary->process.program)
        error_set(&worker->error, "%s holds no stream that can be read", worker->run->folder.text);
    profile_table_sort(&summary->totals);
    warn_of_crowding(&summary->ranks, &summary->warnings);
    alignment_fit(&summary->evidence, &summary->timeline, &summary->proven_orderings);
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        uint32_t domain = clock_evidence_find(&summary->evidence, row->clock_domain);
        bool known = row->readable && domain < summary->timeline.domains.count;
        array_push(&summary->timeline.rank_domains, &(uint32_t){known ? domain : NO_DOMAIN});
    }
    summary_settle_origin(summary);
}

static enum outcome gather_ranks(struct summary *summary, struct worker *worker)
{
    exchange_reduce(worker->exchange, &(struct reduction){absorb, pack}, summary);
    if (worker_is_root(worker))
        conclude(summary, worker);
    timeline_share(&summary->timeline, worker);
    return worker_agree(worker);
}

enum outcome summarize_totals(struct summary *summary, struct worker *worker)
{
    want_symbols(summary, worker);
    symbols_resolve(&summary->symbols, worker, &summary->warnings);
    summary->run = *worker->run;
    summary->run.numbering = &summary->symbols.numbering;
    worker->run = &summary->run;
    symbols_find_strays(&summary->symbols, worker);
    add_ranks(summary, worker);
    return gather_ranks(summary, worker);
}

enum outcome summarize_clocks(struct summary *summary, struct worker *worker,
                              const struct rank_row *row)
{
    keep_process(summary, &worker->only_rank->process);
    clock_evidence_add(&summary->evidence, worker->only_rank);
    array_push(&summary->ranks, row);
    return gather_ranks(summary, worker);
}
