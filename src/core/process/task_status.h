/* What the kernel says of this process. */
#pragma once

#include <stdint.h>

struct task_status {
    uint64_t resident_bytes, peak_bytes, threads;
};

/* What cannot be read is zero. */
struct task_status task_status_read(void);
