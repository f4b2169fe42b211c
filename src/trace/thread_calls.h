/* The calls in which one thread of a rank waits for another, or lets it go on.
 *
 * They divide a thread's time as MPI's calls do: what lies between them is work. So they never
 * overlap each other or a call of MPI, and a task that runs in a barrier cuts that in two. Threads
 * share a clock and memory, so each event names its own cause, and nothing is matched later.
 *
 * An OpenMP call is an EVENT_SYNC if it is long, or the work before or after it is. Each series of
 * the others is an EVENT_SYNC_FOLD. A few short calls are events too: one before any other event of
 * the thread, a barrier that ends a long phase, and one that ends a fold of MAX_SYNC_FOLD_LENGTH.
 * Calls of plain threads that are not events are left out. The
 * values here are part of the format. */
#pragma once

#include "trace/schema.h"

/* Its id, name and paradigm. */
#define EACH_THREAD_CALL(X)                                                                        \
    /* The encountering thread, until its own share of the region begins. */                       \
    X(CALL_OMP_FORK, "omp fork", PARADIGM_OPENMP)                                                  \
    /* A worker, from the end of its last region or the rank's start, until its share begins. The  \
     * cause is the fork. The last one lasts until the rank ends, and has no site and no cause. */ \
    X(CALL_OMP_IDLE, "omp idle", PARADIGM_OPENMP)                                                  \
    /* The barrier that closes a region, and any other. The cause is the last thread's arrival,    \
     * also on that thread. With FLAG_UNTIL_TASK it is the creation of the task. */                \
    X(CALL_OMP_JOIN, "omp implicit barrier", PARADIGM_OPENMP)                                      \
    X(CALL_OMP_BARRIER, "omp barrier", PARADIGM_OPENMP)                                            \
    /* These three acquire. The cause is the CALL_OMP_RELEASE before. */                           \
    X(CALL_OMP_CRITICAL, "omp critical", PARADIGM_OPENMP)                                          \
    X(CALL_OMP_LOCK, "omp lock", PARADIGM_OPENMP)                                                  \
    X(CALL_OMP_ORDERED, "omp ordered", PARADIGM_OPENMP)                                            \
    /* It has the site of the call that acquired, and need not take any time. */                   \
    X(CALL_OMP_RELEASE, "omp release", PARADIGM_OPENMP)                                            \
    /* Or the end of a task group. The cause is the end of the last task, or as for a barrier. */  \
    X(CALL_OMP_TASKWAIT, "omp taskwait", PARADIGM_OPENMP)                                          \
    /* These two are spans and totals, and never an EVENT_SYNC. */                                 \
    X(CALL_OMP_PARALLEL, "omp parallel", PARADIGM_OPENMP)                                          \
    X(CALL_OMP_TASK, "omp task", PARADIGM_OPENMP)                                                  \
    /* These four take no time. A thread's start has its creation as the cause. */                 \
    X(CALL_THREAD_CREATE, "thread create", PARADIGM_THREAD)                                        \
    X(CALL_THREAD_START, "thread start", PARADIGM_THREAD)                                          \
    X(CALL_THREAD_END, "thread end", PARADIGM_THREAD)                                              \
    X(CALL_THREAD_WAKE, "thread wake", PARADIGM_THREAD)                                            \
    /* The cause is the other thread's end, its CALL_THREAD_WAKE, or its own entry of the barrier. \
     */                                                                                            \
    X(CALL_THREAD_JOIN, "thread join", PARADIGM_THREAD)                                            \
    X(CALL_THREAD_WAIT, "thread wait", PARADIGM_THREAD)                                            \
    X(CALL_THREAD_BARRIER, "thread barrier", PARADIGM_THREAD)

#define AS_THREAD_CALL(id, name, paradigm) id,

/* They follow all of MPI's ids, and no stream defines them. */
enum thread_call {
    BEFORE_THREAD_CALLS = 0xfeff,
    EACH_THREAD_CALL(AS_THREAD_CALL) END_OF_THREAD_CALLS
};

/* NULL for any other id. */
const struct call_record *thread_call_record(uint64_t id);

enum paradigm thread_call_paradigm(enum thread_call call);

static inline bool call_is_barrier(uint64_t call)
{
    return call == CALL_OMP_JOIN || call == CALL_OMP_BARRIER;
}

static inline bool call_acquires(uint64_t call)
{
    return call >= CALL_OMP_CRITICAL && call < CALL_OMP_RELEASE;
}

/* The values of an EVENT_SYNC whose cause is known. A thread cannot know beforehand whether a call
 * will be folded. So if a cause comes soon after a short call of its thread, the event named is the
 * fold that has that call, or the call itself, and may have ended less than long_sync_ns earlier.
 */
enum {
    SYNC_CAUSE_EVENT, /* The id of that thread's first event that had not ended at the cause. */
    SYNC_CAUSE_TICKS, /* From the cause to this call's return. */
    SYNC_PHASE_TICKS, /* Of a barrier: to its entry from the thread's fork, idling or barrier. */
    SYNC_VALUES
};

/* The values of an EVENT_SYNC_FOLD. It has the call and site of its first call, lasts from the
 * entry of that to the return of its last, and has the flags of the state after that. */
enum {
    SYNC_FOLD_CALLS,
    SYNC_FOLD_TICKS,      /* In the calls. */
    SYNC_FOLD_TEAM_TICKS, /* Between them, within parallel regions. */
    SYNC_FOLD_VALUES
};

/* What counts as long. It grows with the team, so that a rank's events are bounded whatever its
 * threads. */
static inline uint64_t long_sync_ns(uint64_t threads)
{
    return (threads < 2 ? 2 : threads > 20 ? 20 : threads) * 10000;
}

#define MAX_SYNC_FOLD_LENGTH 256 /* Times what counts as long. */

/* One thread's OpenMP calls from one site, outside pauses, in any mode. A later record replaces an
 * earlier, in blocks of records. A region's fork, idling, closing barrier and span all have the
 * site of its fork. */
struct sync_total {
    uint64_t thread, call, site;
    uint64_t calls, ticks; /* A call that tasks cut counts once. CALL_OMP_TASK has no ticks. */
    uint64_t wait_ticks;   /* The part that is known to have come before the cause. */
    uint64_t work_ticks;   /* Since the OpenMP call before. A task's repeats its part of that. */
    uint64_t led_calls;    /* The barriers that it has passed as its team's first thread. */
};
static const struct layout sync_total_layout = LAYOUT_OF_NUMBERS(41, struct sync_total);

/* The thread is one of the OpenMP runtime's. A worker that replaces one that has ended goes on
 * under its number, so a rank has as many as it ever had in teams at once. */
struct team_worker_record {
    uint64_t thread;
};
static const struct layout team_worker_layout = LAYOUT_OF_NUMBERS(42, struct team_worker_record);

/* In a heartbeat: the call among threads that one is in. Idling has no site until it ends. */
struct sync_current_record {
    uint64_t thread, call, site, enter_ticks;
};
static const struct layout sync_current_layout = LAYOUT_OF_NUMBERS(43, struct sync_current_record);
