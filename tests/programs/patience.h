/* For programs that wait until a test has looked at them, many at a time on few cores. */
#pragma once

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

static volatile int is_gentle;

/* From now on, Open MPI sleeps where it would yield. The program must export its symbols. */
static inline void wait_gently(void)
{
    is_gentle = 1;
}

int sched_yield(void)
{
    return is_gentle ? usleep(5000) : (int)syscall(SYS_sched_yield);
}

static inline void wait_for_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(20000);
}
