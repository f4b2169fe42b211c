/* Sets up, starts and ends all the parts of one rank's recording. */
#pragma once

#include "wrappers/mpi/lifecycle.h"
#include "wrappers/mpi/team.h"

/* The slow part, which comes before the ranks wait for each other. */
int recording_prepare(const struct team *team, const struct settings *settings,
                      struct call_catalog catalog, struct error *error);

/* The quick part. The run begins when this returns. */
void recording_start(const struct team *team, const struct settings *settings,
                     const struct job *job, int64_t before_init_ns, const struct life_call *call);

/* Records a call that opens or closes MPI, and has just ended. */
void recording_add_life_call(const struct life_call *call, uint64_t exit_ticks);

/* Does nothing unless recording_prepare succeeded in this very process. */
void recording_end(const struct life_call *finalize);
