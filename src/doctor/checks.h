/* The checks of `mpiprof doctor`. Each prints at least one finding. */
#pragma once

#include "doctor/diagnosis.h"
#include "doctor/patient.h"

/* Whether the library can be preloaded into the program, and suits its MPI. */
void check_mpi(const struct patient *patient, struct diagnosis *diagnosis);

/* Whether the code that calls MPI has names and lines. Silent if there is no such code. */
void check_names(const struct patient *patient, struct diagnosis *diagnosis);

/* The settings, the clock and the sampler. */
void check_machine(const char *library, struct diagnosis *diagnosis);
