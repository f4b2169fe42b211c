/* The code that a command line would come to run, as far as files tell. */
#pragma once

#include "doctor/binary.h"
#include "util/error.h"

struct patient {
    const char *name;        /* As typed. */
    const char *interpreter; /* If it is a script. */
    bool is_python, has_mpi4py;

    /* The executable, which for a script is its interpreter, and its libraries. Those of
     * mpi4py follow. */
    struct array binaries;

    struct pool pool;
};

/* patient_free is due even if this fails. */
int patient_examine(struct patient *patient, const char *name, struct error *error);
void patient_free(struct patient *patient);
