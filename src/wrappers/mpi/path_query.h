/* mpiprof_critical_path: the running program asks for its critical path so far. */
#pragma once

#include "wrappers/mpi/tool_comm.h"

/* Queries are answered while the tool communicator is usable. `call` is an id that no MPI call
 * has. */
void path_query_open(struct tool_comm *tool_comm, uint16_t call);
void path_query_close(void);
