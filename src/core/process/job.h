/* What a rank can learn about its program and its job without asking another rank. */
#pragma once

#include "util/common.h"
#include "util/pool.h"

struct job {
    const char *program; /* For an interpreter, the script. */
    const char *command;
    const char *id; /* Short, for people. */
    const char
        *key; /* The same on every rank, and different for every launch. Empty if memory ran out. */
    const char *host;
};

struct job job_describe(uint32_t ranks, struct pool *pool) OFFERED(job_describe);

/* How long ago this process began, to within the kernel's 10 ms. Zero if that is unknown. */
int64_t process_age_ns(void) OFFERED(process_age_ns);
