#include "core/job/budget.h"

#define MIN_LEFT_NS (10 * NS_PER_S)
#define TOTALS_NS (30 * NS_PER_S) /* They are not cut short, so the ranks wait longer for them. */

/* Half of what is left stays with the program's own ending, and the rest of the job script. */
struct budget budget_within(int64_t timeout_ns, int64_t left_ns)
{
    if (left_ns < MIN_LEFT_NS)
        return (struct budget){0};
    return (struct budget){MAX(MIN(timeout_ns, left_ns / 4), 1),
                           MIN(timeout_ns + TOTALS_NS, left_ns / 2)};
}
