/* Writes a run's folder through the real encoder, from events whose times the test chooses.
 *
 * Unless a rank is given a clock, a tick is a nanosecond and all ranks share one domain. */
#pragma once

#include "trace/run.h"
#include "trace/sample.h"
#include "trace/totals.h"

#define MAX_BUILT_THREADS 4
#define BUILT_THREADS 2  /* In random runs. */
#define START_TICKS 1000 /* When MPI_Init returns. */

enum built_call {
    CALL_SEND = 1,
    CALL_ISEND,
    CALL_RECV,
    CALL_IRECV,
    CALL_WAIT,
    CALL_TEST,
    CALL_CANCEL,
    CALL_REQUEST_FREE,
    CALL_BARRIER,
    CALL_IBARRIER,
    CALL_BCAST,
    CALL_ALLREDUCE,
    CALL_FENCE,
    CALL_LOCK,
    CALL_UNLOCK,
    CALL_POST,
    CALL_START,
    CALL_NEIGHBOR_ALLTOALL,
    CALL_MPROBE,
};

struct built_thread {
    struct built_rank *rank;
    struct chunk *chunk; /* The open one. */
    struct totals totals;
};

struct built_rank {
    struct process_record process; /* May be changed until the first block is written. */
    struct anchor (*read_clocks)(const void *clock, uint64_t ticks);
    const void *clock;
    uint32_t rows_per_chunk;
    struct built_thread threads[MAX_BUILT_THREADS];
    uint64_t latest_ticks;
    struct buffer records, samples, stream;
    struct chunk_encoder encoder;
    struct pauses pauses;
};

struct built_run {
    struct run run;
    struct built_rank *ranks;
};

struct built_run *built_create(uint32_t ranks);

/* Also removes the folder. */
void built_destroy(struct built_run *built);

/* Writes the streams as they are after MPI_Finalize, or after a kill. A rank ends at its
 * `latest_ticks`, or at `end_ticks` if that is later. */
void built_finalize(struct built_run *built, uint64_t end_ticks);
void built_kill(struct built_run *built);

static inline struct built_thread *main_thread(struct built_run *built, uint32_t rank)
{
    return &built->ranks[rank].threads[0];
}

void put_record(struct built_rank *rank, const struct layout *layout, const void *record);
void put_sample(struct built_rank *rank, const struct sample *sample);

/* The id that the thread's next event will have. */
uint64_t next_event(struct built_thread *thread);

/* These return the event's id. */
uint64_t put_event(struct built_thread *thread, struct signature signature, uint64_t enter_ticks,
                   uint64_t exit_ticks);
uint64_t put_event_with(struct built_thread *thread, struct signature signature,
                        uint64_t enter_ticks, uint64_t exit_ticks, const uint64_t *values,
                        uint32_t value_count);

/* An event about a request, which may be another thread's. */
uint64_t put_follow_up(struct built_thread *thread, uint64_t request, struct signature signature,
                       uint64_t enter_ticks, uint64_t exit_ticks);

void close_chunk(struct built_thread *thread);

/* The signature that the recorder gives to a call on MPI_COMM_WORLD. */
struct signature call_of(enum built_call call, int32_t peer, int32_t tag, uint64_t bytes);
