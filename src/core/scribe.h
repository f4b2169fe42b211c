/* The rank's helper thread. It collects samples, and about once a second brings the run's folder
 * up to date, also while the application is stuck in a call. It never calls MPI. */
#pragma once

#include "util/error.h"

int scribe_start(struct error *error);
void scribe_stop(void);
