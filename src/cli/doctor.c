#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"
#include "util/installed.h"

/* A helper does the work, so that the ranks of `mpiprof run` need not load libdw. */
static int doctor(char **operands)
{
    struct error error = {0};
    struct path helper;
    struct path library;
    const bool records = installed_library(&library, &(struct error){0}) == 0;
    if (installed_file(IN_HELPERS, "mpiprof-doctor", &helper, &error) == 0) {
        execl(helper.text, helper.text, operands[0], records ? library.text : NULL, (char *)NULL);
        error_set_errno(&error, "cannot run %s", helper.text);
    }
    return fail(&error);
}

const struct command doctor_command = {
    "doctor",
    "PROGRAM",
    "Says whether a program can be profiled here, and what to change",
    doctor,
    "It checks the program's MPI against the installed adapters, its debug information, the clock, "
    "sampling, the run's folder and the MPIPROF_ variables. The program is not run, and may also "
    "be a script or a shared library. Use the environment and the kind of node that the job will "
    "have. The exit status is 1 if the program would not be profiled.",
    {"mpiprof doctor ./app", "mpiprof doctor python3"},
    {"PROGRAM"},
    .takes_rest = true,
};
