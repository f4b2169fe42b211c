/* mpiprof-doctor PROGRAM [LIBRARY]: what `mpiprof doctor` becomes. */

#include <stdlib.h>

#include "cli/command.h"
#include "cli/launcher.h"
#include "cli/output.h"
#include "doctor/checks.h"
#include "util/files.h"

int main(int count, char **arguments)
{
    if (count != 2 && count != 3) {
        complain("this is a helper of `mpiprof doctor`; run that instead.");
        return EXIT_FAILURE;
    }
    if (is_launcher(arguments[1])) {
        complain("%s is a launcher; name the program that it starts.", arguments[1]);
        return EXIT_USAGE;
    }
    struct error error = {0};
    SCOPED(patient) patient = {0};
    if (patient_examine(&patient, arguments[1], &error) < 0)
        return fail(&error);
    check_mpi(&patient, arguments[2]);
    check_names(&patient);
    check_machine(arguments[2]);
    return finish_output() == EXIT_SUCCESS && !diagnosis_is_fatal() ? EXIT_SUCCESS : EXIT_FAILURE;
}
