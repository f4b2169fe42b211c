/* Reads a thread's status from another thread: which call it is in, and what it waits for. */
#pragma once

#include "core/record/reentry_filter.h"
#include "trace/message_counters.h"

struct thread_status {
    struct current_record current; /* Its enter_ticks are zero if the thread has made no call. */
    bool still; /* It has posted and completed nothing since the last heartbeat. */
};

/* Copies the thread's open chunk to `chunk`, and adds it to the preview. Appends the events of the
 * requests that it waits for to `awaited`. `due` is false for an extra heartbeat between the
 * periodic ones. The recorder's `closing` must be held. False if the chunk could not be copied. */
bool thread_status_read(struct recorder *recorder, bool due, struct chunk *chunk,
                        struct thread_status *thread_status, struct array *awaited);
