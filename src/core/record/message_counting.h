/* Keeps the rank's message counters. Each thread adds a chunk to them when it closes it.
 *
 * An audit is a copy of the counters to which the threads' open chunks are added too. One thread at
 * a time may make one. */
#pragma once

#include "core/record/recorder.h"
#include "trace/message_counters.h"

void message_counting_start(void);

/* The recorder's `closing` must be held, here and in audit_add. */
void message_counting_add_chunk(struct thread_progress *progress_notes, const struct chunk *chunk);

void audit_begin(struct message_counters *audit);

/* Adds a thread's open chunk. Returns its progress, with that chunk. */
uint64_t audit_add(struct thread_progress *progress_notes, const struct chunk *chunk);

/* Hands the copy over to the caller. */
void audit_end(void);
