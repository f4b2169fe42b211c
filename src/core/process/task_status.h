/* What the kernel says of a process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "util/common.h"

struct task_status {
    uint64_t resident_bytes, peak_bytes, threads;
};

/* What cannot be read is zero. */
struct task_status task_status_read(void);

/* Numbered as in proc(5). */
enum process_field {
    FIELD_PARENT = 4,
    FIELD_START = 22 /* In clock ticks since the boot. */
};

/* Of any process. Zero if it cannot be read. */
int64_t process_field(pid_t process, enum process_field field);

/* How long one of this process's threads has waited for a core. Zero where that is not counted. */
uint64_t task_queued_ns(pid_t thread_id);

/* How long ago this process began, to within the kernel's 10 ms. Zero if that is unknown. */
int64_t process_age_ns(void);
