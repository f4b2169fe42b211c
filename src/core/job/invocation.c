#include "core/job/invocation.h"

#include <string.h>

#include "util/common.h"
#include "util/files.h"

static bool is_interpreter(const char *name)
{
    static const char *const interpreters[] = {"python", "pypy", "julia", "perl", "ruby", "tclsh"};
    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        size_t length = strlen(interpreters[i]);
        if (strncmp(name, interpreters[i], length) == 0 &&
            strspn(name + length, "0123456789.") == strlen(name + length))
            return true;
    }
    return false;
}

const char *program_name(struct cursor arguments)
{
    const char *program = path_base(cursor_text(&arguments));
    /* Rscript starts R with its script in an option. */
    while (strcmp(program, "R") == 0 && arguments.left) {
        const char *argument = cursor_text(&arguments);
        if (strncmp(argument, "--file=", strlen("--file=")) == 0)
            return path_base(argument + strlen("--file="));
    }
    while (is_interpreter(program) && arguments.left) {
        const char *argument = cursor_text(&arguments);
        if (strcmp(argument, "-c") == 0 || strcmp(argument, "-e") == 0)
            break;
        if (strcmp(argument, "-W") == 0 || strcmp(argument, "-X") == 0)
            cursor_text(&arguments);
        else if (argument[0] != '-' && strcmp(argument, "mpi4py") != 0)
            return path_base(argument);
    }
    return *program ? program : "program";
}
