/* Starts recording when the application first opens MPI, and ends it.
 *
 * A run that MPI_Init began ends in MPI_Finalize. One that a session began ends with the process,
 * since another session may follow at any time. */
#pragma once

#include "core/life/recording.h"

/* These two go around MPI_Init or MPI_Session_init. Between them, this thread's MPI calls and new
 * threads are not the application's. The first sets the call's time, or returns false if the call
 * is only to be passed on. */
bool lifecycle_enter(struct life_call *call);
void lifecycle_open_after(const struct life_call *call, bool is_session, int result);

/* The same for MPI_Session_finalize. */
void lifecycle_close_before(struct life_call *call);
void lifecycle_close_after(const struct life_call *call);

/* These go around MPI_Finalize. A run that MPI_Init began ends in between, in the last destructor
 * of MPI_COMM_SELF, because the application's own destructors may still communicate. */
void lifecycle_finalize_before(struct life_call call);
void lifecycle_finalize_after(void);

/* MPI_Pcontrol. */
void lifecycle_control(int level);
