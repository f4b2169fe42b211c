/* Writes a run that never ran: generate FOLDER PATTERN RANKS CALLS_IN_ALL
 *
 * Every time is a function of the rank and the step, so each stream is written alone, in fixed
 * memory. Times have random nanoseconds, so they compress no better than real ones. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "trace/run.h"
#include "trace/sample.h"
#include "trace/totals.h"
#include "util/common.h"
#include "util/hash.h"

#define START_NS 1000
#define SAMPLE_NS (4 * NS_PER_MS)
#define RANKS_PER_NODE 64
#define REGION_WORK hash_text(0, "work")
#define FUNCTIONS 32

enum call {
    SEND,
    RECV,
    IRECV,
    WAIT,
    ALLREDUCE
};

static const struct call_record calls[] = {
    {SEND, CLASS_SEND, "MPI_Send"},
    {RECV, CLASS_RECEIVE, "MPI_Recv"},
    {IRECV, CLASS_RECEIVE, "MPI_Irecv"},
    {WAIT, CLASS_COMPLETION, "MPI_Wait"},
    {ALLREDUCE, CLASS_ALL_TO_ALL, "MPI_Allreduce"},
};

struct known_signature {
    struct signature signature;
    uint64_t place_plus_one;
};

struct writer {
    uint32_t rank, ranks;
    int descriptor;
    uint64_t now_ns, sampled_ns;
    struct chunk *chunk;
    struct table signatures;
    struct totals totals;
    struct chunk_encoder encoder;
    struct buffer samples, blocks;
};

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static struct anchor anchor_at(uint64_t ns)
{
    return (struct anchor){ns, (int64_t)ns, (int64_t)ns};
}

/* Writes the blocks so far, and then this payload, which it empties. */
static void put_block(struct writer *writer, enum block_kind kind, struct buffer *payload)
{
    const struct block block = {kind, .anchor = anchor_at(writer->now_ns)};
    require(block_pack(&writer->encoder.packer, block, payload, 1, &writer->blocks) &&
                write_fully(writer->descriptor, writer->blocks.data, writer->blocks.size) == 0,
            "stream");
    buffer_clear(&writer->blocks);
    buffer_clear(payload);
}

static void close_chunk(struct writer *writer)
{
    struct chunk *chunk = writer->chunk;
    totals_add_chunk(&writer->totals, chunk);
    require(chunk_encode(&writer->encoder, chunk, anchor_at(writer->now_ns), &writer->blocks),
            "chunk");
    put_block(writer, BLOCK_SAMPLES, &writer->samples);
    chunk->first_event += chunk->row_count;
    chunk->sequence++;
    chunk->row_count = chunk->signature_count = 0;
    table_free(&writer->signatures);
}

static void put_samples(struct writer *writer, uint64_t until_ns, enum sample_kind kind,
                        uint64_t call)
{
    for (; writer->sampled_ns + SAMPLE_NS < until_ns; writer->sampled_ns += SAMPLE_NS) {
        struct sample sample = {.ticks = writer->sampled_ns + SAMPLE_NS,
                                .cpu_ns = SAMPLE_NS,
                                .kind = kind,
                                .call = call,
                                .depth = kind == SAMPLE_APPLICATION};
        sample.frames[0] = code_address_of(
            1, 0x2000 + 0x100 * (hash_word(writer->rank, sample.ticks) % FUNCTIONS));
        sample_write(&writer->samples, &sample);
    }
}

static void put_event(struct writer *writer, struct signature signature, uint64_t enter_ns,
                      uint64_t exit_ns)
{
    struct chunk *chunk = writer->chunk;
    if (chunk->row_count == CHUNK_ROWS || chunk->signature_count == CHUNK_SIGNATURES)
        close_chunk(writer);
    struct known_signature *known = table_get(&writer->signatures, &signature);
    require(known, "signature");
    if (!known->place_plus_one) {
        chunk->signatures[chunk->signature_count++] = signature;
        known->place_plus_one = chunk->signature_count;
    }
    chunk->rows[chunk->row_count++] =
        row_of((uint32_t)known->place_plus_one - 1, enter_ns, exit_ns - enter_ns);
    put_samples(writer, enter_ns, SAMPLE_APPLICATION, 0);
    put_samples(writer, exit_ns, SAMPLE_MPI, signature.call);
    writer->now_ns = exit_ns;
}

static uint64_t noise(uint64_t rank, uint64_t moment, uint64_t max_ns)
{
    return hash_word(hash_word(0, rank), moment) % max_ns;
}

/* A call that is entered at `enter_ns`, or else soon, and returns soon after `ready_ns`. */
static void put_call(struct writer *writer, enum call call, int64_t peer, uint64_t enter_ns,
                     uint64_t ready_ns)
{
    static const uint16_t kinds[] = {EVENT_SEND, EVENT_RECEIVE, EVENT_POST, EVENT_COMPLETE,
                                     EVENT_COLLECTIVE};
    enum {
        WAIT_DISTANCE = 4
    };
    const struct signature signature = {code_address_of(1, 0x1000U + call),
                                        call == WAIT ? WAIT_DISTANCE : COMMUNICATOR_WORLD,
                                        8,
                                        (int32_t)peer,
                                        call == ALLREDUCE ? TAG_NONE : 0,
                                        call,
                                        kinds[call],
                                        call == IRECV ? FLAG_REQUEST : 0};
    if (!enter_ns)
        enter_ns = writer->now_ns + 10 + noise(writer->rank, writer->now_ns, 20);
    put_event(writer, signature, enter_ns,
              MAX(enter_ns, ready_ns) + 40 + noise(writer->rank, enter_ns, 40));
}

/* Pairs of ranks play ping-pong, and every receive waits. */
static void ping_pong(struct writer *writer, uint64_t step)
{
    const uint32_t peer = writer->rank ^ 1;
    for (uint32_t turn = 0; turn < 2 && peer < writer->ranks; turn++) {
        const uint64_t send_ns =
            START_NS + 1000 * step + UINT64_C(500) * turn + 100 + noise(turn, step, 100);
        if (writer->rank % 2 == turn)
            put_call(writer, SEND, peer, send_ns, 0);
        else
            put_call(writer, RECV, peer, 0, send_ns + 100);
    }
}

/* Rank 1 has the most work. */
static uint64_t halo_send_ns(uint64_t step_ns, uint32_t rank, uint64_t step, uint32_t side)
{
    return START_NS + step_ns * step + step_ns / 10 * (rank == 1 ? 8 : 5) +
           noise(rank, step, step_ns / 10) + UINT64_C(200) * side;
}

/* Work, an exchange with both neighbours on a ring, and a reduction. */
static void put_halo(struct writer *writer, uint64_t step, uint64_t step_ns)
{
    const uint32_t rank = writer->rank;
    const uint32_t peers[] = {(rank + writer->ranks - 1) % writer->ranks,
                              (rank + 1) % writer->ranks};
    const uint64_t worked_ns = halo_send_ns(step_ns, rank, step, 0) - 400;
    struct signature marker = {.object = REGION_WORK, .kind = EVENT_BEGIN};
    put_event(writer, marker, writer->now_ns + 10, writer->now_ns + 10);
    marker.kind = EVENT_END;
    put_event(writer, marker, worked_ns, worked_ns);
    for (uint32_t side = 0; side < 2; side++)
        put_call(writer, IRECV, peers[!side], 0, 0);
    for (uint32_t side = 0; side < 2; side++)
        put_call(writer, SEND, peers[side], halo_send_ns(step_ns, rank, step, side), 0);
    for (uint32_t side = 0; side < 2; side++)
        put_call(writer, WAIT, peers[!side], 0,
                 halo_send_ns(step_ns, peers[!side], step, side) + 1000);
    put_call(writer, ALLREDUCE, PEER_NONE, 0, START_NS + step_ns * (step + 1) - 5000);
}

static void halo(struct writer *writer, uint64_t step)
{
    put_halo(writer, step, 100 * NS_PER_US);
}

/* Few calls, and so many samples that each rank has time and blame in every function. */
static void slow_halo(struct writer *writer, uint64_t step)
{
    put_halo(writer, step, 40 * NS_PER_MS);
}

/* Rank 0 gives each of the others a task in turn, and then takes their results. */
static void master(struct writer *writer, uint64_t step)
{
    const uint64_t half_ns = UINT64_C(500) * writer->ranks;
    const uint32_t end = writer->rank ? writer->rank + 1 : writer->ranks;
    for (uint32_t back = 0; back < 2; back++) {
        for (uint32_t worker = MAX(writer->rank, 1); worker < end; worker++) {
            const uint64_t send_ns = START_NS + (2 * step + back) * half_ns +
                                     UINT64_C(500) * worker + noise(worker, step, 100);
            const uint32_t peer = writer->rank ? 0 : worker;
            if ((writer->rank != 0) == back)
                put_call(writer, SEND, peer, send_ns, 0);
            else
                put_call(writer, RECV, peer, 0, send_ns + 100);
        }
    }
}

static const struct pattern {
    const char *name;
    void (*step)(struct writer *writer, uint64_t step);
    uint64_t calls_per_rank; /* In a step, on average. */
} patterns[] = {{"ping-pong", ping_pong, 2},
                {"halo", halo, 7},
                {"slow-halo", slow_halo, 7},
                {"master", master, 4}};

static void put_definitions(struct writer *writer)
{
    struct buffer records = {0};
    const struct path host = path_format("node%u", writer->rank / RANKS_PER_NODE);
    buffer_put(&writer->blocks, &(struct stream_header){STREAM_MAGIC, FORMAT_VERSION, writer->rank},
               sizeof(struct stream_header));
    record_write(&records, &process_layout,
                 &(struct process_record){writer->rank, writer->ranks, .start_ticks = START_NS,
                                          .sample_period_ns = SAMPLE_NS, .origin_ticks = 1,
                                          .origin_monotonic_ns = 1, .origin_real_ns = 1,
                                          .program = "synthetic", .host = host.text});
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        record_write(&records, &call_layout, &calls[i]);
    record_write(&records, &communicator_layout,
                 &(struct communicator_record){COMMUNICATOR_WORLD, .rank = writer->rank,
                                               .members = writer->ranks, .name = "MPI_COMM_WORLD"});
    record_write(&records, &module_layout, &(struct module_record){1, "/absent/synthetic"});
    record_write(&records, &region_layout, &(struct region_record){REGION_WORK, "work"});
    put_block(writer, BLOCK_RECORDS, &records);
    buffer_free(&records);
}

static void write_rank(const struct run *run, uint32_t rank, const struct pattern *pattern,
                       uint64_t steps)
{
    struct writer writer = {rank,
                            run->ranks,
                            .now_ns = START_NS,
                            .sampled_ns = START_NS,
                            .chunk = calloc(1, sizeof(struct chunk)),
                            .signatures = TABLE_OF(struct known_signature,
                                                   sizeof(struct signature) / sizeof(uint64_t))};
    require(writer.chunk && make_folders(run_rank_folder(run, rank).text) == 0, run->folder.text);
    writer.descriptor =
        open(run_rank_file(run, rank, RANK_STREAM).text, O_WRONLY | O_CREAT | O_EXCL, 0666);
    require(writer.descriptor >= 0, run->folder.text);
    totals_init(&writer.totals);
    put_definitions(&writer);
    sample_write(&writer.samples, &(struct sample){.kind = SAMPLE_START, .ticks = START_NS});
    for (uint64_t step = 0; step < steps; step++)
        pattern->step(&writer, step);
    sample_write(&writer.samples, &(struct sample){.kind = SAMPLE_STOP,
                                                   .ticks = writer.now_ns,
                                                   .cpu_ns = writer.now_ns - writer.sampled_ns});
    close_chunk(&writer);

    struct buffer payload = {0};
    totals_finish(&writer.totals, writer.now_ns, &payload);
    put_block(&writer, BLOCK_TOTALS, &payload);
    record_write(&payload, &end_layout, &(struct end_record){writer.now_ns});
    put_block(&writer, BLOCK_RECORDS, &payload);
    require(close(writer.descriptor) == 0, run->folder.text);
    buffer_free(&payload);
    buffer_free(&writer.samples);
    buffer_free(&writer.blocks);
    chunk_encoder_free(&writer.encoder);
    totals_free(&writer.totals);
    free(writer.chunk);
}

struct job {
    const struct run *run;
    const struct pattern *pattern;
    uint64_t steps;
};

static void write_share(struct exchange *exchange, void *context)
{
    const struct job *job = context;
    for (uint32_t rank = exchange->worker; rank < job->run->ranks; rank += exchange->workers)
        write_rank(job->run, rank, job->pattern, job->steps);
}

int main(int count, char **arguments)
{
    const struct pattern *pattern = NULL;
    for (size_t i = 0; count == 5 && i < COUNT_OF(patterns); i++)
        pattern = strcmp(arguments[2], patterns[i].name) == 0 ? &patterns[i] : pattern;
    const double ranks = pattern ? strtod(arguments[3], NULL) : 0;
    if (!pattern || !(ranks >= 2 && ranks <= MAX_RANKS && strtod(arguments[4], NULL) >= 1)) {
        fputs("Usage: generate NEW_FOLDER ping-pong|halo|slow-halo|master RANKS CALLS_IN_ALL\n",
              stderr);
        return 2;
    }
    const struct run run = {path_format("%s", arguments[1]), (uint32_t)ranks};
    const uint64_t steps =
        (uint64_t)(strtod(arguments[4], NULL) / ranks) / pattern->calls_per_rank + 1;
    require(make_folders(run.folder.text) == 0 &&
                file_create_once(run_file(&run, RUN_MARKER).text,
                                 run_marker_text(run.ranks, "synthetic").text) == 0,
            run.folder.text);
    exchange_run_threads((uint32_t)get_nprocs(), write_share, &(struct job){&run, pattern, steps});
    return 0;
}
