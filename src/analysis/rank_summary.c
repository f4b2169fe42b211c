#include "analysis/rank_summary.h"

#include "analysis/functions.h"
#include "analysis/objects.h"
#include "analysis/off_cpu.h"
#include "util/common.h"

struct tally_row site_row(const struct rank *rank, struct symbols *symbols, uint64_t call,
                          uint64_t site)
{
    struct symbol symbol;
    symbols_find(symbols, rank, site, 0, &symbol);
    return (struct tally_row){
        .kind = TALLY_SITES,
        .name = rank_call(rank, call)->name,
        .function = symbol.function,
        .file = symbol.file,
        .line = symbol.line,
        .module = module_name(rank, site),
        /* Without a line, only the address tells two calls in one function apart. */
        .number = symbol.line ? 0 : symbol.offset,
    };
}

static void tally_calls(const struct rank *rank, struct symbols *symbols, struct tally *tally)
{
    TABLE_EACH (const struct site_total, site, &rank->sites) {
        struct tally_row row = site_row(rank, symbols, site->call, site->site);
        struct tally_row of_call = {.kind = TALLY_CALLS, .name = row.name};
        row.calls = of_call.calls = site->calls;
        row.bytes = of_call.bytes = site->bytes;
        row.total_ns = of_call.total_ns = rank_ns(rank, site->ticks);
        row.min_ns = of_call.min_ns = rank_ns(rank, site->min_ticks);
        row.max_ns = of_call.max_ns = rank_ns(rank, site->max_ticks);
        tally_add(tally, of_call);
        tally_add(tally, row);
    }
    TABLE_EACH (const struct size_total, size, &rank->sizes)
        tally_add(tally, (struct tally_row){.kind = TALLY_SIZES,
                                            .number = size->bits,
                                            .calls = size->messages,
                                            .bytes = size->bytes});
}

static void tally_regions(const struct rank *rank, struct tally *tally, struct warnings *warnings)
{
    TABLE_EACH (const struct region_total, region, &rank->region_totals) {
        const char *name = rank_region_name(rank, region->identity);
        if (region->calls)
            tally_add(tally, (struct tally_row){.kind = TALLY_REGIONS,
                                                .name = name,
                                                .calls = region->calls,
                                                .total_ns = rank_ns(rank, region->ticks),
                                                .self_ns = rank_ns(rank, region->self_ticks)});
        if (region->crossed)
            warn(warnings, rank->number,
                 "region \"%s\" was ended while a region begun inside it was still open. Each "
                 "keeps the time from its own begin to its own end.",
                 name);
        if (region->unclosed && rank->ended)
            warn(warnings, rank->number,
                 "region \"%s\" was begun and not ended. It counts up to the end of its thread, or "
                 "to MPI_Finalize.",
                 name);
        if (region->unopened)
            warn(warnings, rank->number,
                 "region \"%s\" was ended on a thread that had not begun it. That end is ignored.",
                 name);
    }
}

static void warn_of_gaps(const struct rank *rank, struct warnings *warnings)
{
    warn_of_damage(warnings, rank);
    if (!rank->ended && !rank->damage)
        warn(warnings, rank->number,
             "the recording ends before MPI_Finalize, so the run is incomplete.");
    if (rank->limited && rank->limit_ticks)
        warn(warnings, rank->number,
             "the trace reached MPIPROF_MAX_SIZE. Totals cover the whole run; messages and "
             "collectives cover only its first part.");
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        if (thread->total.objectless_events)
            warn(warnings, rank->number,
                 "there were too many communicators, windows and files to count each. Their tables "
                 "leave the latest out.");
        if (thread_lacks_samples(thread))
            warn(warnings, rank->number,
                 "a thread got no samples, most likely because it blocks signals. Its time is "
                 "shown as [not sampled].");
    }
    ARRAY_EACH (const struct note_record, note, &rank->notes)
        warn(warnings, rank->number, "%s", note->text);
}

static struct rank_row row_of_rank(const struct rank *rank, struct pool *pool)
{
    const struct process_record *process = &rank->process;
    struct rank_row row = {
        .rank = rank->number,
        .readable = true,
        .whole = rank->ended && !rank->damage,
        .traced = !rank->limited || rank->limit_ticks,
        .traced_to_end = !rank->limited,
        .sampled = process->sample_period_ns != 0,
        .clock_domain = process->clock_domain,
        .start_ticks = process->start_ticks,
        .end_ticks = rank->end_ticks,
        .started_real_ns = process->origin_real_ns + (int64_t)process->init_ns,
        .before_init_ns = process->before_init_ns,
        .init_ns = process->init_ns,
        .wall_ns = rank_ns(rank, rank->end_ticks - process->start_ticks),
        .threads = rank->threads.entries.count,
        .unbound = rank->placement.unbound,
        .last_peer = PEER_NONE,
        .last_tag = TAG_NONE,
        .last_returned = rank->ended,
        .last_call = rank->ended ? "MPI_Finalize" : "",
        .program = pool_keep(pool, process->program),
        .host = pool_keep(pool, process->host),
        .cpus = pool_keep(pool, rank->placement.cpus),
        .cores = pool_keep(pool, rank->placement.cores),
        .packages = pool_keep(pool, rank->placement.packages),
        .numa_nodes = pool_keep(pool, rank->placement.numa_nodes),
    };
    if (!rank->ended && rank->current.enter_ticks) {
        row.last_call = pool_keep(pool, rank_call(rank, rank->current.call)->name);
        row.last_peer = rank->current.peer;
        row.last_tag = rank->current.tag;
        row.last_returned = rank->current.returned;
        row.last_call_ns =
            rank_ns(rank, rank->end_ticks - LESSER(rank->current.enter_ticks, rank->end_ticks));
    }
    uint64_t mpi_threads = 0;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        mpi_threads += thread->total.calls != 0;
        row.calls += thread->total.calls;
        row.mpi_ns += rank_ns(rank, thread->total.mpi_ticks);
        row.polling_ns += rank_ns(rank, thread->total.poll_gap_ticks);
        row.off_cpu_ns += outside_time_of(rank, thread).off_cpu_ns;
    }
    uint64_t inside_ns = (row.mpi_ns + row.polling_ns) / GREATER(mpi_threads, 1);
    row.useful_ns = row.wall_ns - LESSER(inside_ns, row.wall_ns);
    return row;
}

void summary_add_rank(struct summary *summary, struct worker *worker, struct rank *rank)
{
    struct tally own;
    tally_init(&own);
    tally_calls(rank, &summary->symbols, &own);
    tally_regions(rank, &own, &summary->warnings);
    objects_tally(rank, &own);
    functions_tally(worker->run, rank, &summary->symbols, &own);
    off_cpu_tally(worker, rank, &summary->symbols, &own);
    tally_add_rank(&summary->tally, &own, rank->number);
    tally_free(&own);

    warn_of_gaps(rank, &summary->warnings);
    struct rank_row row = row_of_rank(rank, &summary->pool);
    array_push(&summary->ranks, &row);
    clock_evidence_add(&summary->evidence, rank);
}
