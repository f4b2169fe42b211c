#include "core/record/message_counting.h"

#include "core/process/state.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct message_counters message_counters;
static struct message_counters *open_preview;
static uint64_t previews;

void message_counting_start(void)
{
    message_counters_init(&message_counters);
}

void message_counting_add_chunk(struct thread_progress *progress, const struct chunk *chunk)
{
    HOLD(&lock);
    progress->count += message_counters_add_chunk(&message_counters, chunk);
    if (open_preview && progress->preview != previews)
        message_counters_add_chunk(open_preview, chunk);
}

void counters_preview_begin(struct message_counters *preview)
{
    HOLD(&lock);
    message_counters_init(preview);
    message_counters_copy(preview, &message_counters);
    open_preview = preview;
    previews++;
}

uint64_t counters_preview_add(struct thread_progress *progress, const struct chunk *chunk)
{
    HOLD(&lock);
    progress->preview = previews;
    return progress->count + message_counters_add_chunk(open_preview, chunk);
}

void counters_preview_end(void)
{
    HOLD(&lock);
    open_preview = NULL;
}
