/* mpiprof: name the stages of an MPI program, and see them in its profile.
 *
 *     mpiprof_begin("assemble");
 *     ...
 *     mpiprof_end("assemble");
 *
 * Link with -lmpiprof. These may be called from any thread, also before MPI_Init and after
 * MPI_Finalize, but not from a signal handler. They leave errno as it was. */
#ifndef MPIPROF_H
#define MPIPROF_H

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a region on the calling thread. Regions nest, also within themselves. The name is copied,
 * and is what makes two regions the same, on any rank. Only its first 1023 bytes count. */
void mpiprof_begin(const char *name);

/* Closes the latest region of this name that the calling thread opened. */
void mpiprof_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif
