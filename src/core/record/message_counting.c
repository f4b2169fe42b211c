#include "core/record/message_counting.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct message_counters message_counters;
static struct message_counters *open_audit;
static uint64_t audits;

void message_counting_start(void)
{
    message_counters_init(&message_counters);
}

void message_counting_add_chunk(struct thread_progress *progress_notes, const struct chunk *chunk)
{
    HOLD(&lock);
    progress_notes->progress += message_counters_add_chunk(&message_counters, chunk);
    if (open_audit && progress_notes->audit != audits)
        message_counters_add_chunk(open_audit, chunk);
}

void audit_begin(struct message_counters *audit)
{
    HOLD(&lock);
    message_counters_init(audit);
    message_counters_copy(audit, &message_counters);
    open_audit = audit;
    audits++;
}

uint64_t audit_add(struct thread_progress *progress_notes, const struct chunk *chunk)
{
    HOLD(&lock);
    progress_notes->audit = audits;
    return progress_notes->progress + message_counters_add_chunk(open_audit, chunk);
}

void audit_end(void)
{
    HOLD(&lock);
    open_audit = NULL;
}
