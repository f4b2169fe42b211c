/* The rank's helper thread. It collects samples, and about once a second brings the run's folder
 * up to date, also while the application is stuck in a call. It never calls MPI. */
#pragma once

#include "util/common.h"
#include "util/error.h"

int scribe_start(struct error *error);
void scribe_stop(void);

/* For a process that is about to end: has it write now, and waits a moment for that. Safe in a
 * signal handler. */
void scribe_write_now(void) OFFERED(scribe_write_now);

/* Has it look for newly loaded libraries now. Safe in a signal handler. */
void scribe_notice_unknown_code(void);
