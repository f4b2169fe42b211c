#include "cli/output.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/report/json.h"

void print_answer(const json_t *answer, bool json, void (*to_text)(const json_t *, struct buffer *))
{
    struct buffer text = {0};
    if (json)
        json_dumpf(answer, stdout, SUMMARY_JSON_FLAGS);
    else
        to_text(answer, &text);
    fputs(json ? "\n" : buffer_text(&text), stdout);
    buffer_free(&text);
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
