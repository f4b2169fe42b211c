/* Measures the time that a hypervisor takes from the rank's CPUs. To a thread's own clock and to
 * the scheduler's statistics, that time looks like sleep. */
#pragma once

void stolen_time_start(void);

/* Writes a stolen_record, if any time was stolen since the start. */
void stolen_time_stop(void);
