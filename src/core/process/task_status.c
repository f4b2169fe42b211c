#include "core/process/task_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/files.h"

static uint64_t number_after(const char *text, const char *label, int base)
{
    const char *place = strstr(text, label);
    return place ? strtoull(place + strlen(label), NULL, base) : 0;
}

struct task_status task_status_read(pid_t thread_id)
{
    char path[64] = "/proc/self/status";
    if (thread_id)
        snprintf(path, sizeof path, "/proc/self/task/%d/status", thread_id);
    struct buffer contents = {0};
    file_read(path, &contents);
    const char *text = buffer_text(&contents);
    const struct task_status status = {
        .resident_bytes = number_after(text, "\nVmRSS:", 10) << 10,
        .peak_bytes = number_after(text, "\nVmHWM:", 10) << 10,
        .threads = number_after(text, "\nThreads:", 10),
        .blocked_signals = number_after(text, "\nSigBlk:", 16),
    };
    buffer_free(&contents);
    return status;
}
