#include "cli/output.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/files.h"
#include "util/memory.h"

int print_answer(struct buffer *text)
{
    const bool whole = !memory_ran_out() && !text->failed;
    if (whole)
        fputs(buffer_text(text), stdout);
    else
        complain("out of memory.");
    buffer_free(text);
    return whole ? finish_output() : EXIT_FAILURE;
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
