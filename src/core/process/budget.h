/* How long the merge at MPI_Finalize may take. */
#pragma once

#include <stdint.h>

#include "util/common.h"

struct budget {
    int64_t work_ns;     /* For all beyond the totals. Zero if there is no time for a merge. */
    int64_t patience_ns; /* After this, no rank waits for another. */
};

/* What Slurm has left for the job. INT64_MAX if that is not known. */
int64_t job_time_left_ns(void) OFFERED(job_time_left_ns);

struct budget budget_within(int64_t timeout_ns, int64_t left_ns) OFFERED(budget_within);
