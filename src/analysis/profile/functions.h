/* Divides each thread's time outside MPI among the functions that its samples found. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/symbols/frames.h"

/* How one thread's time outside MPI divides. */
struct outside_time {
    uint64_t on_cpu_ns, off_cpu_ns;
    uint64_t queued_ns;        /* The part of the second in which it was ready, and had no core. */
    uint64_t unsampled_ns;     /* In brief waits, and after a killed rank's last samples. */
    uint64_t queued_in_mpi_ns; /* Not outside, but found in the same way. */
    uint64_t stolen_ns;        /* The part of `queued_ns` that a hypervisor took. */
    uint64_t idle_ns; /* A helper's time off the CPU, which is a loss only if it is waited for. */
};

/* For a thread that calls MPI or OpenMP, the time outside calls is measured, and samples only
 * divide it. For any other thread, and a relay, only CPU time counts: an idle helper is not held up
 * by anything.
 */
struct outside_time outside_time_of(const struct rank *rank, const struct thread_facts *thread);

/* What a nanosecond of the thread's SAMPLE_BLOCKED counts for, so that together they fit into its
 * time off the CPU. The rest of that time has no stack. */
static inline double blocked_scale(const struct thread_facts *thread, struct outside_time outside)
{
    return thread->blocked_ns > outside.off_cpu_ns
               ? (double)outside.off_cpu_ns / (double)thread->blocked_ns
               : 1;
}

/* The time that one of the thread's samples outside MPI stands for, running or blocked. */
double sample_ns(const struct rank *rank, const struct thread_facts *thread,
                 const struct sample *sample);

/* How long the thread waited for a core, for each second that it ran. */
double thread_queueing(const struct rank *rank, const struct thread_facts *thread);

/* Whether the thread worked on for most of its time without a sample, as with its signals blocked.
 */
bool thread_lacks_samples(const struct thread_facts *thread);

/* The names of a frame's function. */
struct profile_row frame_row(const struct frame *frame);

/* The names of the innermost function at a code address. */
struct profile_row function_row(struct symbols *symbols, const struct rank *rank,
                                uint64_t code_address);

/* Adds the rank's functions to its profile table. */
void profile_functions(const struct run *run, const struct rank *rank, struct symbols *symbols,
                       struct profile_table *table);
