#include "core/stream/memory_use.h"

#include "core/process/clock.h"
#include "core/process/task_status.h"
#include "core/stream/stream.h"

#define MIN_CHANGE_DIVISOR 100

static bool differ(uint64_t now, uint64_t before)
{
    return MAX(now, before) - MIN(now, before) > before / MIN_CHANGE_DIVISOR;
}

/* Without a trace only a new peak is written, so that the stream stays small. */
void memory_use_record(bool in_any_case)
{
    static struct memory_record last;
    const struct task_status status = task_status_read();
    struct memory_record now = {clock_ticks(), status.resident_bytes, status.peak_bytes};
    now.peak_bytes = MAX(MAX(now.peak_bytes, now.bytes), last.peak_bytes);
    if (now.bytes && (in_any_case || differ(now.peak_bytes, last.peak_bytes) ||
                      (differ(now.bytes, last.bytes) && stream_takes_events()))) {
        stream_put_record(&memory_layout, &now);
        last = now;
    }
}
