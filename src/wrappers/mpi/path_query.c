#include "wrappers/mpi/path_query.h"

#include <unistd.h>

#include "analysis/exchange_mpi.h"
#include "analysis/running_path.h"
#include "core/annotate/markers.h"
#include "core/process/clock.h"
#include "core/process/modules.h"
#include "core/record/stream.h"
#include "core/record/threads.h"
#include "core/sample/sampler.h"
#include "mpiprof.h"
#include "wrappers/mpi/clock_sync.h"

#define SYNC_EVERY_NS (10 * NS_PER_S)

static struct {
    struct team *team;
    pid_t process; /* A forked child has no part in the team. */
    uint16_t call;
    uint64_t channel; /* The queries are collectives of their own. Zero before the first. */
    struct mpi_exchange exchange;
    struct running_path *path;
    struct tally regions;
    uint64_t left_ticks;
    int64_t synced_ns;
    bool failed;
} query;

void path_query_open(struct team *team, uint16_t call)
{
    query.team = team;
    query.process = getpid();
    query.call = call;
    query.synced_ns = monotonic_ns();
}

void path_query_close(void)
{
    query.team = NULL;
    running_path_destroy(query.path);
    query.path = NULL;
}

static void prepare(void)
{
    const struct team *team = query.team;
    query.channel = hash_text(COMMUNICATOR_WORLD, "critical path");
    query.path = running_path_create(&team->run, team->rank);
    stream_put_record(&call_layout,
                      &(struct call_record){query.call, CLASS_BARRIER, "mpiprof_critical_path"});
    stream_put_record(&communicator_layout,
                      &(struct communicator_record){query.channel, .rank = team->rank,
                                                    .members = team->run.ranks,
                                                    .made_by = "mpiprof_critical_path"});
}

struct gathering {
    struct chunk_encoder encoder;
    struct buffer *blocks;
};

static void begin_gathering(void *context)
{
    (void)context;
}

static void gather_chunk(void *context, struct recorder *recorder, struct chunk *scratch)
{
    struct gathering *gathering = context;
    gathering->blocks->failed |=
        !live_copy_chunk(recorder->slot, scratch) ||
        !chunk_encode(&gathering->encoder, scratch, clock_anchor(), gathering->blocks);
}

/* The open chunks come first, so that the stream has all that they refer to. */
static struct epoch_end end_epoch(uint64_t to_ticks)
{
    struct epoch_end end = {query.left_ticks, to_ticks};
    if (!is_recording())
        return end;
    struct gathering gathering = {.blocks = &end.open_chunks};
    threads_visit(&(struct thread_visitor){begin_gathering, gather_chunk, &gathering});
    chunk_encoder_free(&gathering.encoder);
    sampler_collect(true);
    end.stream_bytes = end.open_chunks.failed ? 0 : stream_flush();
    return end;
}

/* The meeting is a call like a barrier, and the analysis after it is the profiler's own time. */
static void record_query(struct recorder *recorder, uint64_t return_address, uint64_t enter_ticks,
                         uint64_t met_ticks)
{
    struct signature signature = plain_signature(EVENT_COLLECTIVE, 0);
    signature.site = location_now(return_address);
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
    if (!query.channel)
        prepare();
    mpi_exchange_open(&query.exchange, query.team->everyone);
    const bool sync_due = exchange_max(exchange, monotonic_ns() - query.synced_ns > SYNC_EVERY_NS);
    const uint64_t met_ticks = clock_ticks();
    if (sync_due) {
        clock_sync(query.team->leaders);
        query.synced_ns = monotonic_ns();
    }

    struct error error = {0};
    struct epoch_end end = end_epoch(enter_ticks);
    query.failed = running_path_extend(query.path, exchange, &end, &query.regions, &error) < 0;
    if (query.failed && query.team->rank == 0)
        complain(
            "the critical path cannot be followed: %s. It needs MPIPROF_MODE=trace throughout.",
            error.text);
    query.left_ticks = clock_ticks();
    struct recorder *recorder = markers_recorder();
    if (recorder)
        record_query(recorder, return_address, enter_ticks, met_ticks);
}

EXPORT int mpiprof_critical_path(struct mpiprof_path_region *regions, int most)
{
    if (!query.team || !query.team->verdict.everyone || query.failed || query.process != getpid())
        return -1;
    SHIELD;
    OWN_ARITHMETIC;
    const struct thread_state before = this_thread;
    this_thread.ready = NULL;
    this_thread.starting = true;
    this_thread.frame = (uintptr_t)__builtin_dwarf_cfa();
    ask((uintptr_t)__builtin_return_address(0));
    this_thread.ready = before.ready;
    this_thread.starting = before.starting;
    this_thread.frame = before.frame;

    int count = 0;
    TABLE_EACH (const struct tally_row, row, &query.regions.rows) {
        if (regions && count < most)
            regions[count] = (struct mpiprof_path_region){
                row->name, (double)row->total_ns / (double)NS_PER_S, (int64_t)row->calls};
        count++;
    }
    return query.failed ? -1 : count;
}
