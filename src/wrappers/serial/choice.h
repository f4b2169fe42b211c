/* Decides which processes MPIPROF_SERIAL means, since all that a script starts inherit it. */
#pragma once

#include "core/job/job.h"
#include "trace/run.h"

/* For a process that has just been loaded. It is not meant if it only passes the work on, as a
 * shell does, if it is a script's utility, or if one that is recorded has started it.
 *
 * If it has replaced a recorded program that had hardly begun, that one was a launcher, and its
 * run is removed. */
bool serial_chooses_this_process(void);

/* Leaves word in the environment for this process's children, and for what may replace it. */
void serial_note_choice(const struct run *run, const struct job *job);
