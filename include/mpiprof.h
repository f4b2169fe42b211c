/* mpiprof: tell the profiler what your MPI program is doing, and see it in the profile.
 *
 *     mpiprof_begin("assemble");
 *     ...
 *     mpiprof_end("assemble");
 *
 * Link with -lmpiprof, or compile with -DMPIPROF_DISABLE to leave all of it out.
 *
 * Any thread may call these at any time, but no signal handler. They leave errno as it was. Names
 * and texts are copied, and their first 1023 bytes count. A name is what makes two things the same,
 * on any rank. A text may be NULL. */
#ifndef MPIPROF_H
#define MPIPROF_H

#include <stdint.h>

typedef const struct mpiprof_name *mpiprof_handle;

struct mpiprof_path_region {
    const char *name; /* Empty for the time outside all regions. Valid up to the next query. */
    double time_s;
    int64_t count; /* Of its instances on the path. */
};

#ifdef MPIPROF_DISABLE
#include "mpiprof_disabled.h"
#else

#ifdef __cplusplus
extern "C" {
#endif

/* Regions. They belong to the calling thread, and nest, also within themselves. */
void mpiprof_begin(const char *name);
void mpiprof_end(const char *name);
void mpiprof_begin_with(const char *name, const char *text);
void mpiprof_end_with(const char *name, const char *text);

/* The same for hot loops. A handle is valid on every thread, for as long as the process lives. */
mpiprof_handle mpiprof_region(const char *name);
void mpiprof_enter(mpiprof_handle region);
void mpiprof_leave(mpiprof_handle region);

/* A pair that may overlap others, and may end on another thread or rank. */
void mpiprof_begin_id(const char *name, uint64_t id, const char *text);
void mpiprof_end_id(const char *name, uint64_t id, const char *text);

/* A pair that is over, with its two times from mpiprof_now, which gives seconds. */
void mpiprof_interval(const char *name, double begin_s, double end_s, const char *text);
double mpiprof_now(void);

/* Moments. A note is an event named "note". */
void mpiprof_event(const char *name, const char *text);
void mpiprof_note(const char *text);
void mpiprof_value(const char *name, double value);

/* Ends the thread's phase, and begins another unless the name is NULL. Each time that a name comes
 * again is its next iteration. */
void mpiprof_phase(const char *name);

/* Flows: work that passes between threads or ranks in a way that MPI does not show. Mark the
 * hand-off before others can see the work, and the pick-up as soon as the wait for it ends. A
 * thread that spins rather than sleeps calls mpiprof_await when it starts to wait. */
void mpiprof_hand_off(const char *name, uint64_t id);
void mpiprof_await(void);
void mpiprof_pick_up(const char *name, uint64_t id);

/* Says that the calling thread, or its rank, only passes work on. Its idle time is no loss. */
void mpiprof_relay_thread(void);
void mpiprof_relay_rank(void);

/* For the whole rank, as MPI_Pcontrol(0), (1) and (2). Ranks need not pause together. */
void mpiprof_pause(void);
void mpiprof_resume(void);
void mpiprof_flush(void);

/* The run's folder. NULL while nothing is being recorded. */
const char *mpiprof_folder(void);

/* Collective over MPI_COMM_WORLD. Gives every rank the regions of the critical path so far, longest
 * first. Returns how many there are, of which the first `most` are stored, or -1 if the path is not
 * known. */
int mpiprof_critical_path(struct mpiprof_path_region *regions, int most);

/* For logging interfaces that number their events, such as MPE's. A number may be described at any
 * time after MPI_Init. Where a rank does not describe it, other ranks' descriptions count. */
void mpiprof_describe_pair(int begin_number, int end_number, const char *name);
void mpiprof_describe_event(int number, const char *name);
void mpiprof_numbered(int number, const char *text);

#ifdef __cplusplus
}
#endif

#endif
#endif
