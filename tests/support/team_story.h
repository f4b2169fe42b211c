/* Writes what the recorder would of a rank's threads. Times are in ticks. */
#pragma once

#include "support/builder.h"
#include "trace/thread_calls.h"

struct built_team {
    struct built_rank *rank;
    uint32_t size;
    uint64_t free_ticks[MAX_BUILT_THREADS]; /* When each thread last left an OpenMP call. */
    uint64_t met_ticks[MAX_BUILT_THREADS];  /* When its round began. */
    struct table totals;
};

/* A call among threads, and the event of another thread at which it could go on. */
struct built_sync {
    enum thread_call call;
    uint64_t site, enter_ticks, exit_ticks;
    uint64_t cause_ticks, cause_event; /* The first is zero for none. */
    uint32_t flags;
};

/* Threads 1 and up are OpenMP's workers. A size of 1 gives only the means to write plain calls. */
struct built_team team_begin(struct built_rank *rank, uint32_t size);

/* The workers idle until the rank's `latest_ticks`. */
void team_end(struct built_team *team);

/* Returns its event. */
uint64_t team_call(struct built_team *team, uint32_t thread, struct built_sync sync);

/* Begins a region on all threads. */
void team_fork(struct built_team *team, uint64_t site, uint64_t ticks);

/* A barrier at which each thread arrives at its own time, and which they leave at once. Returns
 * when. */
uint64_t team_barrier(struct built_team *team, enum thread_call call, uint64_t site,
                      const uint64_t *arrival_ticks);

/* The thread leaves a barrier as soon as it has entered it, to run a task of this length. */
void team_task(struct built_team *team, uint32_t thread, uint64_t site, uint64_t from_ticks,
               uint64_t ticks);

/* Samples of one function, a millisecond apart. */
void put_samples(struct built_rank *rank, struct sample sample, uint64_t from_ticks,
                 uint64_t ticks);
