#include "core/memory_use.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/stream.h"

#define LEAST_CHANGE_DIVISOR 100

static uint64_t bytes_after(const char *status, const char *label)
{
    const char *place = strstr(status, label);
    return place ? strtoull(place + strlen(label), NULL, 10) << 10 : 0;
}

static bool differ(uint64_t now, uint64_t before)
{
    return GREATER(now, before) - LESSER(now, before) > before / LEAST_CHANGE_DIVISOR;
}

/* Without a trace only a new peak is written, so that the stream stays small. */
void memory_use_record(bool in_any_case)
{
    static struct memory_record last;
    struct buffer status = {0};
    file_read("/proc/self/status", &status);
    struct memory_record now = {clock_ticks(), bytes_after(buffer_text(&status), "\nVmRSS:"),
                                bytes_after(buffer_text(&status), "\nVmHWM:")};
    buffer_free(&status);
    now.peak_bytes = GREATER(GREATER(now.peak_bytes, now.bytes), last.peak_bytes);
    if (now.bytes && (in_any_case || differ(now.peak_bytes, last.peak_bytes) ||
                      (differ(now.bytes, last.bytes) && stream_takes_events()))) {
        stream_put_record(&memory_layout, &now);
        last = now;
    }
}
