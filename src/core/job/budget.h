/* How long the merge at MPI_Finalize may take. */
#pragma once

#include <stdint.h>

#include "util/common.h"

struct budget {
    int64_t work_ns;     /* For all beyond the totals. Zero if there is no time for a merge. */
    int64_t patience_ns; /* After this, no rank waits for another. */
};

struct budget budget_within(int64_t timeout_ns, int64_t left_ns) OFFERED(budget_within);
