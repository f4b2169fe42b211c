/* What a rank can learn about its program and its job without asking another rank. */
#pragma once

#include <stdbool.h>

#include "util/common.h"
#include "util/pool.h"

struct job {
    const char *program; /* For an interpreter, the script. */
    const char *command;
    const char *id;  /* Short, for people. */
    const char *key; /* The same on every rank. Empty if memory ran out. */
    const char *host;
    const char *start_folder;
    bool is_certain; /* No other launch that runs meanwhile has this key. */
};

/* `given_id` is the user's name for the launch, or empty. */
struct job job_describe(uint32_t rank, uint32_t ranks, const char *given_id, struct pool *pool)
    OFFERED(job_describe);

/* Where `mpiprof run` started, or else the working folder. */
const char *job_start_folder(struct pool *pool) OFFERED(job_start_folder);
