/* The wrappers that open and close MPI, which are written by hand. */
#pragma once

#include "wrappers/mpi/sessions.h"

#define DECLARE_WRAPPERS(name) __typeof__(MPI_##name) hook_MPI_##name, hook_PMPI_##name

DECLARE_WRAPPERS(Init);
DECLARE_WRAPPERS(Init_thread);
DECLARE_WRAPPERS(Finalize);
#ifdef HAVE_SESSIONS
DECLARE_WRAPPERS(Session_init);
DECLARE_WRAPPERS(Session_finalize);
#endif
