/* What the batch system says of the job: Slurm, Flux, PBS or LSF. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/common.h"
#include "util/pool.h"

/* As the scheduler's own commands show it, also for a task of an array. Empty without one. */
const char *scheduler_job_id(struct pool *pool);

/* INT64_MAX if that is not known. Only Slurm tells each process; with `may_ask`, the others'
 * commands are run, which one rank of a job should do. */
int64_t scheduler_time_left_ns(bool may_ask) OFFERED(scheduler_time_left_ns);
