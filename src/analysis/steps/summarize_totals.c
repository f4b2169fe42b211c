/* The first step of the analysis: symbols, totals, and a first fit of the clocks. */

#include <errno.h>

#include "analysis/engine/tags.h"
#include "analysis/profile/crowding.h"
#include "analysis/profile/rank_summary.h"
#include "analysis/steps/steps.h"
#include "trace/bundle.h"

static const struct layout rank_row_layout = LAYOUT(RECORD_RANK_ROW, struct rank_row, last_call);

static void absorb(void *state, struct cursor in)
{
    struct run_facts *facts = state;
    for (struct section section; section_next(&in, &section);) {
        struct rank_row row;
        if (record_read(&section, &rank_row_layout, &row, &facts->pool))
            array_push(&facts->ranks, &row);
        if (!facts->process.program)
            record_read(&section, &process_layout, &facts->process, &facts->pool);
        profile_table_absorb(&facts->totals, &section);
        warnings_absorb(&facts->warnings, &section);
        clock_evidence_absorb(&facts->evidence, &section);
    }
}

static void pack(void *state, struct buffer *out)
{
    const struct run_facts *facts = state;
    if (facts->process.program)
        record_write(out, &process_layout, &facts->process);
    record_write_all(out, &rank_row_layout, &facts->ranks);
    profile_table_pack(&facts->totals, out);
    warnings_pack(&facts->warnings, out);
    clock_evidence_pack(&facts->evidence, out);
}

static void keep_process(struct run_facts *facts, const struct process_record *process)
{
    SCOPED(buffer) packed = {0};
    record_write(&packed, &process_layout, process);
    absorb(facts, cursor_over(&packed));
}

static void add_unreadable(struct run_facts *facts, const struct run *run, uint32_t number,
                           const struct error *error)
{
    struct stream_file file;
    SCOPED_FILE descriptor = stream_file_open(run, number, &file);
    if (descriptor < 0 && errno == ENOENT)
        warn(&facts->warnings, number, "no stream was found, so the run is incomplete.");
    else
        warn(&facts->warnings, number, "%s, so the run is incomplete.", error->text);
    array_push(&facts->ranks, &(struct rank_row){.rank = number});
}

/* A rank that has numbered events must be loaded again, when all their descriptions are known. */
static void want_symbols(struct run_facts *facts, struct worker *worker,
                         struct refinement *refinement)
{
    for (uint32_t number = worker->first_rank; number < worker->end_rank; number++) {
        struct rank rank;
        struct error told_later = {0};
        const bool loaded = rank_load_totals(&rank, worker->run, number, &told_later) == 0;
        if (loaded) {
            symbols_want(&facts->symbols, &rank);
            refinement_add_rank(refinement, &rank);
        }
        if (loaded && worker->first_rank + 1 == worker->end_rank && !rank.mpe_ids.used) {
            facts->only_rank = rank;
            worker->only_rank = &facts->only_rank;
        } else {
            rank_free(&rank);
        }
    }
}

static void add_rank(struct run_facts *facts, struct worker *worker, struct rank *rank)
{
    keep_process(facts, &rank->process);
    facts_add_rank(facts, worker, rank);
}

static void add_ranks(struct run_facts *facts, struct worker *worker)
{
    if (worker->only_rank) {
        add_rank(facts, worker, worker->only_rank);
        return;
    }
    for (uint32_t number = worker->first_rank; number < worker->end_rank; number++) {
        struct rank rank;
        struct error error = {0};
        if (rank_load_totals(&rank, worker->run, number, &error) == 0)
            add_rank(facts, worker, &rank);
        else
            add_unreadable(facts, worker->run, number, &error);
        rank_free(&rank);
    }
}

static void conclude(struct run_facts *facts, struct worker *worker)
{
    if (!facts->process.program)
        error_set(&worker->error, "%s holds no stream that can be read", worker->run->folder.text);
    profile_table_sort(&facts->totals);
    const char *library = facts->process.mpi_library;
    warn_of_crowding(&facts->ranks, library ? library : "", &facts->warnings);
    alignment_fit(&facts->evidence, &facts->timeline, &facts->proven_orderings);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        uint32_t domain = clock_evidence_find(&facts->evidence, row->clock_domain);
        bool known = row->readable && domain < facts->timeline.domains.count;
        array_push(&facts->timeline.rank_domains, &(uint32_t){known ? domain : NO_DOMAIN});
    }
    facts_settle_origin(facts);
}

static enum outcome gather_ranks(struct run_facts *facts, struct worker *worker)
{
    exchange_reduce(worker->exchange, &(struct reduction){absorb, pack}, facts);
    if (worker_is_root(worker))
        conclude(facts, worker);
    timeline_share(&facts->timeline, worker);
    return worker_agree(worker);
}

enum outcome summarize_totals(struct run_facts *facts, struct worker *worker,
                              struct refinement *refinement)
{
    want_symbols(facts, worker, refinement);
    symbols_resolve(&facts->symbols, worker, &facts->warnings);
    facts->run = *worker->run;
    facts->run.numbering = &facts->symbols.numbering;
    worker->run = &facts->run;
    symbols_find_strays(&facts->symbols, worker);
    refinement_begin(refinement, worker, &facts->run);
    add_ranks(facts, worker);
    return gather_ranks(facts, worker);
}

enum outcome summarize_clocks(struct run_facts *facts, struct worker *worker,
                              const struct rank_row *row)
{
    keep_process(facts, &worker->only_rank->process);
    clock_evidence_add(&facts->evidence, worker->only_rank);
    array_push(&facts->ranks, row);
    return gather_ranks(facts, worker);
}
