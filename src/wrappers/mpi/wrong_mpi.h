/* Notices a program of one MPI family under a build for the other. Their handles differ even in
 * size, so not one call can be passed on. */
#pragma once

/* Ends the process with one line if the other family's library has been loaded by now. When that
 * is so at start-up, the program is started again without the profiler instead. */
void wrong_mpi_check(void);
