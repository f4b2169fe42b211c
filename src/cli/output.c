#include "cli/output.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/files.h"
#include "util/memory.h"

void print_answer(struct buffer *text, struct error *error)
{
    if (memory_ran_out() || text->failed)
        error_set(error, "out of memory");
    if (!error_is_set(error))
        fputs(buffer_text(text), stdout);
    buffer_free(text);
}

int finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    struct error error = {0};
    error_set_errno(&error, "cannot write the output");
    return fail(&error);
}

/* This matters where SIGPIPE is ignored, as some launchers and services leave it. */
static bool reader_has_gone(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

int fail(const struct error *error)
{
    if (!reader_has_gone())
        complain("%s.", error->text);
    return EXIT_FAILURE;
}
