/* What the kernel says of this process and its threads. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct task_status {
    uint64_t resident_bytes, peak_bytes, threads; /* Of the whole process. */
    uint64_t blocked_signals;                     /* Signal 1 is the lowest bit. */
};

/* A `thread_id` of zero means the main thread. What cannot be read is zero. */
struct task_status task_status_read(pid_t thread_id);
