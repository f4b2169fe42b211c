/* Finds the run's folder without communication, and never takes one that holds another run. */
#pragma once

#include "core/job/handshake.h"
#include "core/job/job.h"
#include "util/common.h"

/* Creates this rank's stream file and returns its descriptor. `wanted` is empty for the default
 * name. `run->ranks` must be set; the folder is filled in, as an absolute path.
 *
 * A rank that cannot communicate passes `refusal`. It then makes the handshake fail before it
 * creates its stream, so that rank 0 cannot count it as ready. */
int claim_run(struct run *run, uint32_t rank, const struct job *job, const char *wanted,
              struct handshake *refusal, struct error *error) OFFERED(claim_run);

/* Why the run did not get the wanted folder, as the rest of a sentence. NULL if it did. */
const char *claim_obstacle(const struct run *run, const struct job *job, const char *wanted)
    OFFERED(claim_obstacle);

/* A folder as the user would type it, where the job was started. */
struct path claim_shown(const struct job *job, const char *folder) OFFERED(claim_shown);
