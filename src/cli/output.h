/* A command's answer, on standard output. */
#pragma once

#include <stdio.h>

#include "util/buffer.h"
#include "util/error.h"

/* Prints the text, frees it, and finishes the output. Fails if memory ran out while it was made. */
int print_answer(struct buffer *text);

/* Flushes. The exit status: that of a failure if something could not be written. */
int finish_output(void);

/* Complains, unless the cause is that the reader of the output has gone. Returns EXIT_FAILURE. */
int fail(const struct error *error);
