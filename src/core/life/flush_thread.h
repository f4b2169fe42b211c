/* The rank's helper thread. It collects samples and the use of memory, and about once a second
 * brings the run's folder up to date, also while the application is stuck in a call. It never calls
 * MPI. */
#pragma once

#include "util/common.h"
#include "util/error.h"

int flush_thread_start(struct error *error);
void flush_thread_stop(void);

/* For a process that is about to end: has it write now, and waits a moment for that. Safe in a
 * signal handler. */
void flush_thread_write_now(void) OFFERED(flush_thread_write_now);

/* Has it look for newly loaded libraries now. Safe in a signal handler. */
void flush_thread_notice_unknown_code(void);
