/* Has `mpiprof run` start the programs of MPI_Comm_spawn, which get the launcher's environment and
 * not their parent's. */
#pragma once

#include <mpi.h>

#include "util/pool.h"

/* Holds the new command lines to the end of the block. */
struct spawn {
    struct array blocks, infos;
    struct pool pool;
};

void spawn_free(struct spawn *spawn);

/* These replace the call's own arguments, at the root. */
struct spawn spawn_before(MPI_Comm communicator, int root, const char **command, char ***arguments,
                          MPI_Info *info);
struct spawn spawn_multiple_before(MPI_Comm communicator, int root, int count, char ***commands,
                                   char ****argument_lists, const MPI_Info **infos);
