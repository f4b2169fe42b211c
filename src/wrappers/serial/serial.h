/* A serial run: a program that need not call MPI_Init is recorded as one rank, from the moment that
 * it is loaded until it begins to exit. */
#pragma once

#include "core/life/recording.h"

/* Whether MPIPROF_SERIAL is on, and means this process. To be asked once, as it is loaded. */
bool serial_is_wanted(void);

/* Complains if the run cannot start. The program then goes on unprofiled. */
void serial_start(void);

/* Ends the run and analyses it, unless MPI has joined it. Safe in a signal handler, where it only
 * has the folder brought up to date, and in any child. */
void serial_exit(int status);

/* The rest is for an adapter. */

/* As it is loaded, since some of MPI's functions may be called without MPI_Init. */
void serial_offer_calls(struct call_catalog catalog) OFFERED(serial_offer_calls);

enum serial_state {
    SERIAL_NONE,
    SERIAL_RUNNING,
    SERIAL_OVER,
    SERIAL_FORKED, /* This is a child of the recorded process. */
};

/* A process records only once, so MPI can begin a run of its own only in the first state. */
enum serial_state serial_state(void) OFFERED(serial_state);

/* The program begins to open MPI after all. That is no part of any run, so it is a pause. */
void serial_await_mpi(void) OFFERED(serial_await_mpi);

/* MPI is open. If it is the only rank, the run goes on until
 * serial_finalize. Otherwise the run ends here with a complaint, and the answer is false. */
bool serial_join_mpi(uint32_t ranks, const struct life_call *call) OFFERED(serial_join_mpi);
void serial_finalize(const struct life_call *finalize) OFFERED(serial_finalize);
