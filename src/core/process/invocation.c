#include "core/process/invocation.h"

#include <string.h>

#include "util/common.h"
#include "util/files.h"
#include "util/text.h"

#define MOST_COMMAND_BYTES 4096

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

const char *command_line(struct cursor arguments, struct pool *pool)
{
    struct buffer text = {0};
    while (arguments.left && text.size < MOST_COMMAND_BYTES) {
        buffer_format(&text, "%s", text.size ? " " : "");
        text_as_shell_word(cursor_text(&arguments), &text);
    }
    const char *command = pool_format(pool, "%.*s", MOST_COMMAND_BYTES, buffer_text(&text));
    buffer_free(&text);
    return command;
}
