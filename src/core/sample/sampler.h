/* Keeps a CPU-time timer running on every application thread.
 *
 * Such a timer never fires while its thread sleeps, so no system call is interrupted. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/error.h"

/* Takes note of the threads there are. Before MPI_Init, so that MPI's own are not among them. */
void sampler_prepare(void);

/* True from sampler_prepare to sampler_stop. */
bool sampler_wants_threads(void);

/* Returns `mask`, which may be NULL, or `copy` with the sampler's signal added. Safe in a handler.
 */
const sigset_t *sampler_keep_out(const sigset_t *mask, sigset_t *copy);

/* For a thread that has just begun. */
void sampler_add_self(void);

int sampler_start(uint64_t period_ns, struct error *error);

/* Empties the threads' rings. With `write`, also passes what has gathered on to the stream. */
void sampler_collect(bool write);

/* Appends the samples that would end the stream if sampling stopped now: those that wait to be
 * written, and each thread's last. Returns the sequence of the block for the former. */
uint32_t sampler_preview(struct buffer *waiting, struct buffer *stops);

void sampler_stop(void);

/* For the child of a fork, which has neither the timers nor the other threads. */
void sampler_forget(void);
