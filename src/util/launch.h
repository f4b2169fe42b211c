/* What a process can tell from its environment of how it was started. */
#pragma once

#include <stdbool.h>

/* `mpiprof run` sets this to "PID DESCRIPTOR INODE" on the first rank: its own process, and a pipe
 * that the program inherits. Whoever calls MPI_Init takes all permissions from that pipe. */
#define WITNESS_VARIABLE "_MPIPROF_WITNESS"

/* Above the numbers that scripts choose. */
#define FIRST_OWN_DESCRIPTOR 300

/* Also true without a launcher. It needs no MPI, so it chooses who speaks when there is none. */
bool is_first_rank(void);
