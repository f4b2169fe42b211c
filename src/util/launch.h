/* What a process can tell from its environment of how it was started, and of its terminal. */
#pragma once

#include <stdbool.h>

/* `mpiprof run` sets this to "PID DESCRIPTOR INODE" on the first rank: its own process, and a pipe
 * that the program inherits. Whoever calls MPI_Init takes all permissions from that pipe. */
#define INIT_PIPE_VARIABLE "_MPIPROF_INIT_PIPE"

/* `mpiprof run` sets this to the folder in which it started, which a relative MPIPROF_DIR is under.
 */
#define START_VARIABLE "_MPIPROF_START"

/* `mpiprof run` sets this to the path by which it starts the program. */
#define PROGRAM_VARIABLE "_MPIPROF_PROGRAM"

/* A process that has a serial run sets this to "PID KEY FOLDER", and `mpiprof run` unsets it. */
#define CHOSEN_VARIABLE "_MPIPROF_CHOSEN"

/* Empty if it is not set. */
const char *variable(const char *name);

/* Also true without a launcher. It needs no MPI, so it chooses who speaks when there is none. */
bool is_first_rank(void);

/* Whether a launcher's variables say so. A process that is no rank may have inherited them. */
bool launch_has_other_ranks(void);

/* Whether it is a terminal, and one that can move its cursor. */
bool terminal_can_draw(int descriptor);

/* The same, unless the user has set NO_COLOR. */
bool terminal_takes_colour(int descriptor);
