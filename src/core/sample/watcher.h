/* A thread that looks now and then whether the others are blocked, and where.
 *
 * A blocked thread gets no signal, since that would end its sleep. The kernel tells its system call
 * and its stack pointer without waking it, and the watcher walks the stack from outside. It has a
 * table of descriptors of its own, allocates nothing, and cannot write to the stream. */
#pragma once

#include "core/sample/sample_taker.h"

/* `threads` is the head of a list that only grows, at its head. Where the system does not allow all
 * that the watcher needs, time off the CPU just has no stacks. */
void watcher_start(struct sampled_thread *const *threads, int64_t period_ns);

/* Afterwards, no sample is yet to come. */
void watcher_stop(void);

/* For the child of a fork. */
void watcher_forget(void);
