/* Keeps a timer of CPU time running on every application thread, and collects its samples. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/common.h"
#include "util/error.h"

/* Takes note of the threads there are. Before MPI_Init, so that MPI's own are not among them. */
void sampler_prepare(void);

/* Only once the process has started a thread. The signal handler calls `on_unknown_code` when a
 * stack has an address that lies in no known module. */
int sampler_start(uint64_t period_ns, void (*on_unknown_code)(void), struct error *error);

/* From now on the calling thread is sampled under this number, and no other thread is. */
void sampler_take_over(uint32_t number);

/* Empties the threads' rings. With `write`, also passes what has gathered on to the stream. */
void sampler_collect(bool write) OFFERED(sampler_collect);

/* Appends the samples that would end the stream if sampling stopped now: those that wait to be
 * written, and each thread's last. Returns the sequence of the block for the former. */
uint32_t sampler_preview(struct buffer *waiting, struct buffer *stops);

void sampler_stop(void) OFFERED(sampler_stop);

/* For the child of a fork, which has neither the timers nor the other threads. */
void sampler_forget(void);
