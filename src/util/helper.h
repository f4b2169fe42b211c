/* Runs one of mpiprof's helper programs. It is a process apart, so that neither its libraries, nor
 * its memory, nor a fault in a damaged file can touch the application. Nor is it the caller's
 * child: it raises no SIGCHLD, and no wait finds it. */
#pragma once

#include "util/buffer.h"
#include "util/error.h"

/* Sends `input` to its standard input, and appends its output to `answer`, also what came
 * before a failure. */
int helper_ask(const char *name, const struct buffer *input, int64_t deadline_ns,
               struct buffer *answer, struct error *error);

/* Runs a command, by name or path, in the same way, with this process's environment apart from
 * LD_PRELOAD. `is_quiet` hides its errors. False unless it has ended in time. */
bool command_ask(const char *const *words, bool is_quiet, int64_t deadline_ns,
                 struct buffer *answer);

/* A helper's last act, which stands for the exit status that nobody sees. */
int helper_finish(void);
