/* The code that a command line would come to run, as far as files tell. */
#pragma once

#include "doctor/binary.h"
#include "util/error.h"

struct patient {
    const char *name;        /* As typed. */
    const char *interpreter; /* If it is a script. */
    bool is_python, has_mpi4py;
    bool is_privileged; /* Set-user-ID or set-group-ID, for this user. */

    /* The executable, which for a script is its interpreter, and its libraries. Those of
     * mpi4py follow. */
    struct array binaries;

    struct array profiler; /* Our library and its libraries. Empty in a build without it. */
    struct pool pool;
};

/* `library` is the path of ours, or NULL in a build without it. patient_free is due in either case.
 */
int patient_examine(struct patient *patient, const char *name, const char *library,
                    struct error *error);
void patient_free(struct patient *patient);

/* The MPI library that this build records, and its family. NULL if there is none. */
const struct binary *patient_own_mpi(const struct patient *patient);
const char *patient_own_family(const struct patient *patient);
