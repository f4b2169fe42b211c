#include "support/builder.h"

#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

static const struct {
    const char *name;
    enum call_class class;
    enum event_kind kind;
    uint32_t flags;
} calls[] = {
    [CALL_SEND] = {"MPI_Send", CLASS_SEND, EVENT_SEND},
    [CALL_ISEND] = {"MPI_Isend", CLASS_SEND, EVENT_SEND, FLAG_REQUEST},
    [CALL_RECV] = {"MPI_Recv", CLASS_RECEIVE, EVENT_RECEIVE},
    [CALL_IRECV] = {"MPI_Irecv", CLASS_RECEIVE, EVENT_POST, FLAG_REQUEST},
    [CALL_WAIT] = {"MPI_Wait", CLASS_COMPLETION, EVENT_COMPLETE},
    [CALL_TEST] = {"MPI_Test", CLASS_COMPLETION, EVENT_POLL},
    [CALL_CANCEL] = {"MPI_Cancel", CLASS_OTHER, EVENT_CANCEL},
    [CALL_REQUEST_FREE] = {"MPI_Request_free", CLASS_OTHER, EVENT_RELEASE},
    [CALL_BARRIER] = {"MPI_Barrier", CLASS_BARRIER, EVENT_COLLECTIVE},
    [CALL_IBARRIER] = {"MPI_Ibarrier", CLASS_BARRIER, EVENT_COLLECTIVE, FLAG_REQUEST},
    [CALL_BCAST] = {"MPI_Bcast", CLASS_ONE_TO_ALL, EVENT_COLLECTIVE},
    [CALL_ALLREDUCE] = {"MPI_Allreduce", CLASS_ALL_TO_ALL, EVENT_COLLECTIVE},
    [CALL_FENCE] = {"MPI_Win_fence", CLASS_WINDOW_SYNC, EVENT_COLLECTIVE},
    [CALL_LOCK] = {"MPI_Win_lock", CLASS_WINDOW_SYNC, EVENT_EPOCH_OPEN},
    [CALL_UNLOCK] = {"MPI_Win_unlock", CLASS_WINDOW_SYNC, EVENT_EPOCH_CLOSE},
    [CALL_POST] = {"MPI_Win_post", CLASS_WINDOW_SYNC, EVENT_EPOCH_OPEN, FLAG_EXPOSURE},
    [CALL_START] = {"MPI_Win_start", CLASS_WINDOW_SYNC, EVENT_EPOCH_OPEN},
    [CALL_NEIGHBOR_ALLTOALL] = {"MPI_Neighbor_alltoall", CLASS_NEIGHBOURS, EVENT_COLLECTIVE},
    [CALL_MPROBE] = {"MPI_Mprobe", CLASS_PROBE, EVENT_POST, FLAG_REQUEST},
};

struct signature call_of(enum built_call call, int32_t peer, int32_t tag, uint64_t bytes)
{
    return (struct signature){
        .site = 0x1000 + (uint64_t)call,
        .object = COMMUNICATOR_WORLD,
        .bytes = bytes,
        .peer = peer,
        .tag = tag,
        .call = (uint16_t)call,
        .kind = (uint16_t)calls[call].kind,
        .flags = calls[call].flags | (peer == PEER_ANY || tag == TAG_ANY ? FLAG_WILDCARD : 0),
    };
}

static struct anchor read_plain_clocks(const void *clock, uint64_t ticks)
{
    (void)clock;
    return (struct anchor){ticks, (int64_t)ticks, (int64_t)ticks};
}

static void start_rank(struct built_rank *rank, uint32_t number, uint32_t ranks)
{
    *rank = (struct built_rank){
        .process = {.rank = number,
                    .ranks = ranks,
                    .start_ticks = START_TICKS,
                    .origin_ticks = 1,
                    .program = "built",
                    .host = "node"},
        .read_clocks = read_plain_clocks,
        .rows_per_chunk = 1000,
    };
    for (size_t i = 0; i < MAX_BUILT_THREADS; i++) {
        rank->threads[i].rank = rank;
        totals_init(&rank->threads[i].totals);
        rank->threads[i].totals.pauses = &rank->pauses;
        rank->threads[i].totals.long_gap_ticks = LONG_GAP_NS;
    }
    for (uint64_t id = CALL_SEND; id < COUNT_OF(calls); id++)
        put_record(rank, &call_layout, &(struct call_record){id, calls[id].class, calls[id].name});
    put_record(rank, &communicator_layout,
               &(struct communicator_record){COMMUNICATOR_WORLD, .rank = number, .members = ranks});
}

struct built_run *built_create(uint32_t ranks)
{
    struct built_run *built = calloc(1, sizeof *built);
    built->run = (struct run){scratch_create(), ranks};
    built->ranks = calloc(ranks, sizeof *built->ranks);
    struct path marker = run_marker_text(ranks, "built");
    write_file(run_file(&built->run, RUN_MARKER).text, marker.text, strlen(marker.text));
    for (uint32_t number = 0; number < ranks; number++) {
        assert_int_equal(make_folders(run_rank_folder(&built->run, number).text), 0);
        start_rank(&built->ranks[number], number, ranks);
    }
    return built;
}

void built_destroy(struct built_run *built)
{
    for (struct built_rank *rank = built->ranks; rank < built->ranks + built->run.ranks; rank++) {
        for (size_t i = 0; i < MAX_BUILT_THREADS; i++) {
            free(rank->threads[i].chunk);
            totals_free(&rank->threads[i].totals);
        }
        buffer_free(&rank->records);
        buffer_free(&rank->samples);
        buffer_free(&rank->stream);
        pauses_free(&rank->pauses);
        chunk_encoder_free(&rank->encoder);
    }
    scratch_remove(built->run.folder.text);
    free(built->ranks);
    free(built);
}

void put_record(struct built_rank *rank, const struct layout *layout, const void *record)
{
    record_write(&rank->records, layout, record);
}

void put_sample(struct built_rank *rank, const struct sample *sample)
{
    sample_write(&rank->samples, sample);
}

static struct anchor anchor_now(const struct built_rank *rank)
{
    return rank->read_clocks(rank->clock, MAX(rank->latest_ticks, rank->process.start_ticks));
}

/* Empties the payload. */
static void put_block(struct built_rank *rank, struct block block, struct buffer *payload)
{
    if (payload->size)
        assert_true(block_pack(&rank->encoder.packer, block, payload, 1, &rank->stream));
    buffer_free(payload);
}

static void flush_records(struct built_rank *rank)
{
    if (!rank->stream.size) {
        struct stream_header header = {STREAM_MAGIC, FORMAT_VERSION, (uint32_t)rank->process.rank};
        buffer_put(&rank->stream, &header, sizeof header);
        struct anchor origin = rank->read_clocks(rank->clock, rank->process.origin_ticks);
        rank->process.origin_monotonic_ns = origin.monotonic_ns;
        rank->process.origin_real_ns = origin.real_ns;
        struct buffer first = {0};
        record_write(&first, &process_layout, &rank->process);
        struct anchor start = rank->read_clocks(rank->clock, rank->process.start_ticks);
        put_block(rank, (struct block){BLOCK_RECORDS, .anchor = start}, &first);
    }
    put_block(rank, (struct block){BLOCK_RECORDS, .anchor = anchor_now(rank)}, &rank->records);
}

void close_chunk(struct built_thread *thread)
{
    struct built_rank *rank = thread->rank;
    struct chunk *chunk = thread->chunk;
    flush_records(rank);
    if (!chunk || !chunk->row_count)
        return;
    assert_true(chunk_encode(&rank->encoder, chunk, anchor_now(rank), &rank->stream));
    totals_add_chunk(&thread->totals, chunk);
    chunk->first_event += chunk->row_count;
    chunk->sequence++;
    chunk->row_count = chunk->signature_count = chunk->value_count = 0;
}

uint64_t next_event(struct built_thread *thread)
{
    if (!thread->chunk) {
        thread->chunk = calloc(1, sizeof *thread->chunk);
        thread->chunk->first_event = event_id((uint32_t)(thread - thread->rank->threads), 0);
    }
    return thread->chunk->first_event + thread->chunk->row_count;
}

uint64_t put_event_with(struct built_thread *thread, struct signature signature,
                        uint64_t enter_ticks, uint64_t exit_ticks, const uint64_t *values,
                        uint32_t value_count)
{
    const uint64_t id = next_event(thread);
    struct chunk *chunk = thread->chunk;
    if (chunk->row_count >= thread->rank->rows_per_chunk)
        close_chunk(thread);
    if (values) {
        signature.flags |= FLAG_VALUES;
        chunk->values[chunk->value_count++] = value_count;
        for (uint32_t i = 0; i < value_count; i++)
            chunk->values[chunk->value_count++] = values[i];
    }
    uint32_t index = 0;
    chunk->signatures[chunk->signature_count] = signature;
    while (memcmp(&chunk->signatures[index], &signature, sizeof signature) != 0)
        index++;
    chunk->signature_count += index == chunk->signature_count;
    chunk->rows[chunk->row_count++] = row_of(index, enter_ticks, exit_ticks - enter_ticks);
    thread->rank->latest_ticks = MAX(thread->rank->latest_ticks, exit_ticks);
    return id;
}

uint64_t put_event(struct built_thread *thread, struct signature signature, uint64_t enter_ticks,
                   uint64_t exit_ticks)
{
    return put_event_with(thread, signature, enter_ticks, exit_ticks, NULL, 0);
}

uint64_t put_follow_up(struct built_thread *thread, uint64_t request, struct signature signature,
                       uint64_t enter_ticks, uint64_t exit_ticks)
{
    const uint64_t id = next_event(thread);
    const bool foreign = event_thread(id) != event_thread(request);
    signature.object = foreign ? request : id - request;
    signature.flags |= foreign ? FLAG_FOREIGN : 0;
    return put_event(thread, signature, enter_ticks, exit_ticks);
}

void built_kill(struct built_run *built)
{
    for (uint32_t number = 0; number < built->run.ranks; number++) {
        struct built_rank *rank = &built->ranks[number];
        for (size_t i = 0; i < MAX_BUILT_THREADS; i++)
            close_chunk(&rank->threads[i]);
        put_block(rank, (struct block){BLOCK_SAMPLES, .anchor = anchor_now(rank)}, &rank->samples);
        write_file(run_rank_file(&built->run, number, RANK_STREAM).text, rank->stream.data,
                   rank->stream.size);
    }
}

void built_finalize(struct built_run *built, uint64_t end_ticks)
{
    for (struct built_rank *rank = built->ranks; rank < built->ranks + built->run.ranks; rank++) {
        rank->latest_ticks = MAX(rank->latest_ticks, end_ticks);
        for (uint32_t i = 0; i < MAX_BUILT_THREADS; i++) {
            struct buffer payload = {0};
            close_chunk(&rank->threads[i]);
            if (rank->threads[i].chunk)
                totals_finish(&rank->threads[i].totals, rank->latest_ticks, &payload);
            put_block(rank, (struct block){BLOCK_TOTALS, i, .anchor = anchor_now(rank)}, &payload);
        }
        put_record(rank, &end_layout, &(struct end_record){rank->latest_ticks});
    }
    built_kill(built);
}
