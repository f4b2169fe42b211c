/* Sets up, starts and ends all the parts of one rank's recording. */
#pragma once

#include "core/job/job.h"
#include "core/record/call.h"
#include "mpiprof.h"
#include "trace/run.h"
#include "util/settings.h"

/* A rank's place in a run. It must stay where it is while the rank records. */
struct run_place {
    struct run run;
    uint32_t rank;
    int stream; /* Its stream file, still empty. */
    uint64_t clock_domain;
    const char *mpi_library;
};

struct life_call {
    uint16_t id;
    uint64_t return_address;
    uint64_t enter_ticks;
};

/* Before the process starts the threads that are to be sampled. Returns its age. */
int64_t recording_begin_process(const struct settings *settings) OFFERED(recording_begin_process);

/* The slow part, which comes before the ranks wait for each other. */
int recording_prepare(const struct run_place *place, const struct settings *settings,
                      struct call_catalog catalog, struct error *error) OFFERED(recording_prepare);

/* For calls that were not known then. */
void recording_define_calls(struct call_catalog catalog);

/* The quick part. The run begins when this returns. A serial run begins with no call. */
void recording_start(const struct run_place *place, const struct settings *settings,
                     const struct job *job, int64_t before_init_ns, const struct life_call *call)
    OFFERED(recording_start);

/* Records a call that opens or closes MPI, and has just ended. */
void recording_add_life_call(const struct life_call *call, uint64_t exit_ticks)
    OFFERED(recording_add_life_call);

/* Does nothing unless recording_prepare succeeded in this very process. */
void recording_end(const struct life_call *finalize) OFFERED(recording_end);

/* Unless it is NULL, this is called as the recording ends, and may still add notes. */
extern void (*recording_end_listener)(void);

/* mpiprof_critical_path takes the ranks' communication, so the adapter answers it. While this is
 * NULL, the call returns -1. */
typedef int path_answerer(struct mpiprof_path_region *regions, int most, struct caller caller);
extern path_answerer *critical_path_answerer OFFERED(critical_path_answerer);
