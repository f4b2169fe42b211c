/* Tells the user of a failure once, however many ranks it hits, and without communication. */
#pragma once

#include "core/job/job.h"
#include "trace/run.h"
#include "util/common.h"

/* From here on recording_fail speaks, unless another rank of this run has. NULL ends that. */
void failures_watch(const struct run *run) OFFERED(failures_watch);

/* Whether recording_fail was called while failures were watched. */
bool failures_seen(void);

/* For a rank that has no folder to agree through. One rank of each node at most gets true, and in
 * a large job only a few nodes have one. */
bool failure_is_mine_to_tell(const struct job *job, uint32_t rank) OFFERED(failure_is_mine_to_tell);
