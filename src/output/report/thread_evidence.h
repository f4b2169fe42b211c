/* What the blame says of the waits among a rank's threads. */
#pragma once

#include "output/report/evidence.h"

/* What the program's own functions are blamed for, of the waits at one construct. */
struct construct_blame {
    double waited_s;                /* All that the trace has of those waits. */
    double among_threads_s, lone_s; /* The second is weighed by its contrast. */
    double caused_s;                /* With what other ranks wait for it in turn. */
    double whole_s;                 /* Among threads, whatever the late thread did. */
    const struct profile_row *largest;
    const struct blame_summary *culprit; /* The same function. */
};

struct construct_blame blame_at(const struct findings *findings, const struct call_place *site);

/* For how long threads are idle while another runs the culprit. */
double serial_seconds(const struct findings *findings, const struct blame_summary *culprit);

/* What the culprit's ranks would gain without their part of these waits among threads. */
double delay_s(const struct findings *findings, const struct blame_summary *culprit,
               double waited_s);

static inline bool is_named(const char *name, enum thread_call call)
{
    return strcmp(name, thread_call_record(call)->name) == 0;
}
