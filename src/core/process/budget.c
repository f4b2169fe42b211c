#include "core/process/budget.h"

#include <stdlib.h>

#include "util/quantity.h"
#include "util/timing.h"

#define LEAST_LEFT_NS (10 * NS_PER_S)
#define TOTALS_NS (30 * NS_PER_S) /* They are not cut short, so the ranks wait longer for them. */

/* The variable does not follow `scontrol update`. A job this far past it has had its limit raised.
 */
#define STALE_NS (300 * NS_PER_S)

int64_t job_time_left_ns(void)
{
    const char *text = getenv("SLURM_JOB_END_TIME");
    uint64_t end_ns;
    if (!text || !parse_duration(text, &end_ns))
        return INT64_MAX;
    const int64_t left_ns = (int64_t)end_ns - time_ns(CLOCK_REALTIME);
    return left_ns < -STALE_NS ? INT64_MAX : GREATER(left_ns, 0);
}

/* Half of what is left stays with the program's own ending, and the rest of the job script. */
struct budget budget_within(int64_t timeout_ns, int64_t left_ns)
{
    if (left_ns < LEAST_LEFT_NS)
        return (struct budget){0};
    return (struct budget){GREATER(LESSER(timeout_ns, left_ns / 4), 1),
                           LESSER(timeout_ns + TOTALS_NS, left_ns / 2)};
}
