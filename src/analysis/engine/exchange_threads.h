/* The exchange among threads of one process. */
#pragma once

#include "analysis/engine/exchange.h"

#define MAX_THREAD_WORKERS 256

/* Calls `work` once for each worker, and for worker 0 on this thread. There may be fewer workers
 * than asked for, if threads cannot be had. */
void exchange_run_threads(uint32_t workers, void (*work)(struct exchange *, void *), void *context);

/* As many as there are cores to use, within reason. */
uint32_t local_workers(uint32_t ranks);
