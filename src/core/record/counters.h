/* Reads the performance counters of MPIPROF_COUNTERS, on each thread that has markers. */
#pragma once

#include "core/record/recorder.h"

extern bool counters_are_on;

/* Takes a list with commas. What cannot be counted is left out, with a note in the stream. */
void counters_prepare(const char *names);

/* Records a reading. A thread's first call only starts its counters. */
void counters_read(struct recorder *recorder);

/* Comes before anything that changes which regions are open. */
HOT void counters_before_marker(struct recorder *recorder)
{
    if (UNLIKELY(counters_are_on))
        counters_read(recorder);
}

/* These do nothing on a thread that has not started its counters. */
void counters_catch_up(void);
void counters_end_thread(void);
