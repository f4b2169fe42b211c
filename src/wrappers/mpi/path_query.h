/* mpiprof_critical_path: the running program asks for its critical path so far. */
#pragma once

#include "wrappers/mpi/team.h"

/* For as long as the team can communicate. `call` is an id that no MPI call has. */
void path_query_open(struct team *team, uint16_t call);
void path_query_close(void);
