/* Starts recording when the application first opens MPI, and ends it.
 *
 * A run that MPI_Init began ends in MPI_Finalize. One that a session began ends with the process,
 * since another session may follow at any time. */
#pragma once

#include "core/life/recording.h"

/* These two go around MPI_Init or MPI_Session_init. If the first returns false, the second is left
 * out. */
bool lifecycle_open_before(struct life_call *call);
void lifecycle_open_after(const struct life_call *call, struct call_catalog catalog,
                          bool is_session, int result);

/* The same for MPI_Session_finalize. */
bool lifecycle_close_before(struct life_call *call);
void lifecycle_close_after(const struct life_call *call);

/* These go around MPI_Finalize. A run that MPI_Init began ends in between, in the last destructor
 * of MPI_COMM_SELF, because the application's own destructors may still communicate. */
void lifecycle_finalize_before(struct life_call call);
void lifecycle_finalize_after(void);
