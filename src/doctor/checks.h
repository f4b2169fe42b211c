/* The checks of `mpiprof doctor`. Each prints at least one finding. */
#pragma once

#include "doctor/diagnosis.h"
#include "doctor/patient.h"

/* Whether the library can be preloaded into the program, and has an adapter for its MPI.
 * `library` is its path, or NULL in a build without it. */
void check_mpi(const struct patient *patient, const char *library);

/* Whether the code that calls MPI has names and lines. Silent if there is no such code. */
void check_names(const struct patient *patient);

/* The settings, the clock and the sampler. */
void check_machine(const char *library);
