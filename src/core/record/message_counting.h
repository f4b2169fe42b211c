/* Keeps the rank's message counters. Each thread adds a chunk to them when it closes it.
 *
 * A preview is a copy of the counters to which the threads' open chunks are added too. One thread
 * at a time may make one. */
#pragma once

#include "trace/message_counters.h"

/* What the flush thread remembers of a thread from one heartbeat to the next. */
struct thread_progress {
    uint64_t preview;          /* The latest that has had its open chunk. */
    uint64_t count;            /* Events that post or complete something, in its closed chunks. */
    uint64_t noted_count;      /* The same with the open chunk, at the latest heartbeat. */
    struct current_record was; /* At that heartbeat. */
};

void message_counting_start(void);

/* The recorder's `closing` must be held, here and in counters_preview_add. */
void message_counting_add_chunk(struct thread_progress *progress, const struct chunk *chunk);

void counters_preview_begin(struct message_counters *preview);

/* Adds a thread's open chunk. Returns its progress, with that chunk. */
uint64_t counters_preview_add(struct thread_progress *progress, const struct chunk *chunk);

/* Hands the copy over to the caller. */
void counters_preview_end(void);
