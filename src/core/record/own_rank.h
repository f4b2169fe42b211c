/* For libmpe.so, whose own MPI_Comm_rank would be counted as one of the application's calls. */
#pragma once

/* In MPI_COMM_WORLD. Valid once mpiprof_folder has given a folder. */
int mpiprof_own_rank(void);
