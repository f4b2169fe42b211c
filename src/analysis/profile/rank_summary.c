#include "analysis/profile/rank_summary.h"

#include "analysis/match/handovers.h"
#include "analysis/model/thread_life.h"
#include "analysis/profile/annotations.h"
#include "analysis/profile/constructs.h"
#include "analysis/profile/contention.h"
#include "analysis/profile/farm.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/idle_pools.h"
#include "analysis/profile/kernel_time.h"
#include "analysis/profile/objects.h"
#include "analysis/profile/off_cpu.h"
#include "analysis/profile/poll_loops.h"
#include "analysis/profile/threading.h"
#include "analysis/symbols/fork_search.h"
#include "util/common.h"

struct profile_row site_row(const struct rank *rank, struct symbols *symbols, uint64_t call,
                            uint64_t site)
{
    struct symbol symbol;
    symbols_find(symbols, rank, code_address_of_call(site, call), 0, &symbol);
    return (struct profile_row){
        .kind = ROW_SITES,
        .name = rank_call(rank, call)->name,
        .function = forks_site_name(&rank->forks, site, symbol.function),
        .file = symbol.file,
        .line = symbol.line,
        .module = *symbol.other_module ? symbol.other_module : module_name(rank, site),
        /* Without a line, only the address tells two calls in one function apart. */
        .offset = symbol.line ? 0 : symbol.offset,
    };
}

static void add_calls(const struct rank *rank, struct symbols *symbols, struct profile_table *table)
{
    TABLE_EACH (const struct site_total, site, &rank->sites) {
        struct profile_row row = site_row(rank, symbols, site->call, site->site);
        struct profile_row of_call = {.kind = ROW_CALLS, .name = row.name};
        row.calls = of_call.calls = site->calls;
        row.bytes = of_call.bytes = site->bytes;
        row.total_ns = of_call.total_ns = rank_ns(rank, site->ticks);
        row.min_ns = of_call.min_ns = rank_ns(rank, site->min_ticks);
        row.max_ns = of_call.max_ns = rank_ns(rank, site->max_ticks);
        profile_table_add(table, of_call);
        profile_table_add(table, row);
    }
}

void profile_sizes(const struct rank *rank, struct profile_table *table)
{
    TABLE_EACH (const struct size_total, size, &rank->sizes)
        profile_table_add(table, (struct profile_row){.kind = ROW_SIZES,
                                                      .size_bits = size->bits,
                                                      .calls = size->messages,
                                                      .bytes = size->bytes});
}

static void add_unclear_polls(const struct rank *rank, struct symbols *symbols,
                              struct profile_table *table)
{
    TABLE_EACH (const struct poll_loop, loop, &rank->polls) {
        if (loop->verdict != POLLS_UNCLEAR)
            continue;
        const struct site_total *busiest = NULL;
        TABLE_EACH (const struct site_total, site, &rank->sites)
            if (site->site == loop->total.site && (!busiest || site->calls > busiest->calls))
                busiest = site;
        struct profile_row row =
            site_row(rank, symbols, busiest ? busiest->call : 0, loop->total.site);
        row.kind = ROW_UNCLEAR_POLLS;
        row.after =
            loop->busiest_code ? function_row(symbols, rank, loop->busiest_code).name : NULL;
        row.total_ns = rank_ns(rank, loop_lost_ticks(loop) + loop->total.ticks);
        profile_table_add(table, row);
    }
}

static void warn_of_gaps(const struct rank *rank, struct warnings *warnings)
{
    const bool is_serial = rank->process.ranks == 1 && !*rank->process.mpi_library;
    warn_of_damage(warnings, rank);
    if (!rank->ended && !rank->damage)
        warn(warnings, rank->number, "the recording ends before %s, so the run is incomplete.",
             is_serial ? "the program does" : "MPI_Finalize");
    if ((rank->limited || rank->pauses.before_window.to_ticks || is_thinned(&rank->thinning)) &&
        !rank->ended)
        warn(warnings, rank->number,
             "its totals were stored once a second, and may lack the last.");
    if (rank->limited && rank->limit_ticks &&
        rank->limit_ticks != rank->pauses.after_window.from_ticks)
        warn(warnings, rank->number,
             "the trace reached MPIPROF_MAX_SIZE. Totals cover the whole run; messages and "
             "collectives cover only its first part.");
    if (rank->misses_calls)
        warn(warnings, rank->number,
             "some MPI calls were not recorded, and count as computing. The table of functions "
             "names them. They are extensions, or newer than the adapter, or their addresses were "
             "taken before it was loaded.");
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        if (thread->total.objectless_events)
            warn(warnings, rank->number,
                 "there were too many communicators, windows and files to count each. Their tables "
                 "leave the latest out.");
        if (thread_lacks_samples(thread))
            warn(warnings, rank->number,
                 "a thread got no samples. Its time is shown as [not sampled].");
    }
    ARRAY_EACH (const struct note_record, note, &rank->notes)
        warn(warnings, rank->number, "%s", note->text);
}

static uint64_t traced_ns(const struct rank *rank)
{
    const uint64_t end_ticks =
        rank->limited ? MIN(rank->limit_ticks, rank->end_ticks) : rank->end_ticks;
    uint64_t ticks = 0;
    for (uint64_t now = rank->process.start_ticks; now < end_ticks;) {
        const struct gap gap = gap_ending_after(&rank->pauses, now);
        ticks += MIN(MAX(gap.from_ticks, now), end_ticks) - now;
        now = gap.to_ticks;
    }
    return rank_ns(rank, ticks);
}

static void add_times(struct rank_row *row, const struct rank *rank)
{
    uint64_t inside_ticks = 0; /* Of the callers. */
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        const struct outside_time outside = outside_time_of(rank, thread);
        const bool is_relay = rank_is_relay(rank, thread->thread);
        const bool calls = (thread->total.calls || thread->total.flows) && !is_relay;
        row->callers += calls;
        row->calling_ns +=
            thread->total.calls || thread->stuck_ticks ? thread_life_ns(rank, thread) : 0;
        row->workers += calls || (thread->in_team && !is_relay);
        row->calls += thread->total.calls;
        row->events += thread->total.events;
        row->mpi_ns += rank_ns(rank, thread->total.mpi_ticks);
        row->off_cpu_ns += outside.off_cpu_ns;
        row->queued_ns += outside.queued_ns;
        row->queued_in_mpi_ns += outside.queued_in_mpi_ns;
        row->stolen_ns += outside.stolen_ns;
        row->has_handovers |= thread->total.texts != 0;
        inside_ticks += calls ? thread->total.mpi_ticks : 0;
    }
    TABLE_EACH (const struct poll_loop, loop, &rank->polls) {
        row->polling_ns += loop->verdict <= POLLS_IDLE ? rank_ns(rank, loop_lost_ticks(loop)) : 0;
        inside_ticks += rank_is_relay(rank, loop->thread) ? 0 : loop_lost_ticks(loop);
    }
    row->paused_ns = rank_paused_ns(rank, rank->process.start_ticks, rank->end_ticks);
    row->traced_ns = traced_ns(rank);
    row->pauses = rank->pauses.count;
    row->recorded_ticks = rank_recorded_ticks(rank);
    const uint64_t lost_ns = row->paused_ns + rank_ns(rank, inside_ticks) / MAX(row->callers, 1);
    row->useful_ns = row->wall_ns - MIN(lost_ns, row->wall_ns);
    if (!row->workers)
        row->workers = !rank_is_relay(rank, 0);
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
        .whole_from_ticks = rank->thinning.whole_from_ticks,
        .misses_calls = rank->misses_calls,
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
        .peak_memory_bytes = rank->peak_memory_bytes,
        .usage = rank->usage,
        .team_size = rank->team_size,
        .has_syncs = rank_has_syncs(rank),
        .has_handovers = rank_has_handovers(rank),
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
            rank_ns(rank, rank->end_ticks - MIN(rank->current.enter_ticks, rank->end_ticks));
    }
    row.cost_ns = MIN(rank->cost_ns, row.wall_ns);
    add_times(&row, rank);
    return row;
}

void facts_add_rank(struct run_facts *facts, struct worker *worker, struct rank *rank)
{
    struct profile_table own;
    profile_table_init(&own);
    polling_judge(rank, worker->run, &facts->symbols);
    forks_search(rank, worker->run, &facts->symbols);
    idle_pools_measure(rank, worker->run, &facts->symbols);
    add_calls(rank, &facts->symbols, &own);
    profile_sizes(rank, &own);
    add_unclear_polls(rank, &facts->symbols, &own);
    profile_regions(rank, false, &own);
    profile_annotations(rank, &own);
    profile_objects(rank, &facts->symbols, &own);
    profile_constructs(rank, &facts->symbols, &own);
    profile_functions(worker->run, rank, &facts->symbols, &own);
    profile_off_cpu(worker, rank, &facts->symbols, &own);
    const uint64_t paging_ns = profile_kernel(worker->run, rank, &facts->symbols, &own);
    profile_table_add_rank(&facts->totals, &own, rank->number);
    profile_table_free(&own);

    warn_of_annotations(&facts->warnings, rank);
    warn_of_gaps(rank, &facts->warnings);
    struct rank_row row = row_of_rank(rank, &facts->pool);
    row.paging_ns = paging_ns;
    add_threading(&row, worker->run, rank, &facts->symbols);
    row.contention = contention_of(rank, row.wall_ns, row.threading.busy_threads);
    row.farm = farm_of_rank(worker->run, rank);
    array_push(&facts->ranks, &row);
    clock_evidence_add(&facts->evidence, rank);
}
