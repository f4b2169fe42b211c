/* Pair markers: mpiprof_begin and mpiprof_end. */
#pragma once

/* Opens the regions that the calling thread began before MPI_Init and has not ended. */
void markers_resume(void);
