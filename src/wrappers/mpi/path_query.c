#include "wrappers/mpi/path_query.h"

#include <unistd.h>

#include "analysis/engine/exchange_mpi.h"
#include "core/annotate/markers.h"
#include "core/modules/modules.h"
#include "core/process/clock.h"
#include "core/record/threads.h"
#include "core/sample/sampler.h"
#include "core/stream/stream.h"
#include "wrappers/mpi/clock_sync.h"

#define SYNC_EVERY_NS (10 * NS_PER_S)

static struct {
    struct tool_comm *tool_comm;
    pid_t process; /* A forked child must not use the tool communicator. */
    uint16_t call;
    uint64_t channel; /* The queries are collectives of their own. */
    struct mpi_exchange exchange;
    const struct merge_module *module;
    struct running_path *path;
    struct profile_table regions;
    uint64_t left_ticks;
    int64_t synced_ns;
    bool failed;
} query;

static void prepare(void)
{
    const struct tool_comm *tool_comm = query.tool_comm;
    query.channel = hash_text(COMMUNICATOR_WORLD, "critical path");
    query.path = query.module->path_create(&tool_comm->place.run, tool_comm->place.rank);
    stream_put_record(&call_layout,
                      &(struct call_record){query.call, CLASS_BARRIER, "mpiprof_critical_path"});
    stream_put_record(&communicator_layout,
                      &(struct communicator_record){query.channel, .rank = tool_comm->place.rank,
                                                    .members = tool_comm->place.run.ranks,
                                                    .made_by = "mpiprof_critical_path"});
}

/* The open chunks come first, so that the stream has all that they refer to. */
static struct epoch_end end_epoch(uint64_t to_ticks)
{
    struct epoch_end end = {query.left_ticks, to_ticks};
    if (!is_recording())
        return end;
    threads_copy_open_chunks(&end.open_chunks);
    sampler_collect(true);
    end.stream_bytes = end.open_chunks.failed ? 0 : stream_flush();
    return end;
}

/* The meeting is a call like a barrier, and the analysis after it is the profiler's own time. */
static void record_query(struct recorder *recorder, uint64_t return_address, uint64_t enter_ticks,
                         uint64_t met_ticks)
{
    struct signature signature = plain_signature(EVENT_COLLECTIVE, 0);
    signature.site = code_address_now(return_address);
    signature.object = query.channel;
    signature.call = query.call;
    recorder_add(recorder, signature, enter_ticks, met_ticks - enter_ticks);
    recorder_add(recorder, plain_signature(EVENT_OVERHEAD, 0), met_ticks,
                 query.left_ticks - met_ticks);
}

static void ask(uint64_t return_address)
{
    const uint64_t enter_ticks = clock_ticks();
    struct exchange *exchange = &query.exchange.exchange;
    mpi_exchange_open(&query.exchange, query.tool_comm->everyone);
    const bool sync_due = exchange_max(exchange, monotonic_ns() - query.synced_ns > SYNC_EVERY_NS);
    const uint64_t met_ticks = clock_ticks();
    if (sync_due) {
        clock_sync(query.tool_comm->leaders);
        query.synced_ns = monotonic_ns();
    }

    struct error error = {0};
    if (!query.module && (query.module = merge_module_load(exchange, &error)))
        prepare();
    if (!query.module) {
        query.failed = true;
        if (error_is_set(&error))
            complain("the critical path cannot be followed: %s.", error.text);
        return;
    }
    struct epoch_end end = end_epoch(enter_ticks);
    query.failed =
        query.module->path_extend(query.path, exchange, &end, &query.regions, &error) < 0;
    if (query.failed && query.tool_comm->place.rank == 0)
        complain(
            "the critical path cannot be followed: %s. It needs MPIPROF_MODE=trace throughout.",
            error.text);
    query.left_ticks = clock_ticks();
    struct recorder *recorder = markers_recorder();
    if (recorder)
        record_query(recorder, return_address, enter_ticks, met_ticks);
}

static int answer(struct mpiprof_path_region *regions, int most, struct caller caller)
{
    if (!query.tool_comm->handshake.everyone || query.failed || query.process != getpid())
        return -1;
    SHIELD;
    OWN_ARITHMETIC;
    const struct thread_state before = this_thread;
    this_thread.ready = NULL;
    this_thread.starting = true;
    this_thread.frame = caller.frame;
    ask(caller.return_address);
    this_thread.ready = before.ready;
    this_thread.starting = before.starting;
    this_thread.frame = before.frame;

    int count = 0;
    TABLE_EACH (const struct profile_row, row, &query.regions.rows) {
        if (regions && count < most)
            regions[count] = (struct mpiprof_path_region){
                row->name, (double)row->total_ns / (double)NS_PER_S, (int64_t)row->calls};
        count++;
    }
    return query.failed ? -1 : count;
}

void path_query_open(struct tool_comm *tool_comm, uint16_t call)
{
    critical_path_answerer = answer;
    query.tool_comm = tool_comm;
    query.process = getpid();
    query.call = call;
    query.synced_ns = monotonic_ns();
}

void path_query_close(void)
{
    critical_path_answerer = NULL;
    if (query.module)
        query.module->path_destroy(query.path);
    query.path = NULL;
}
