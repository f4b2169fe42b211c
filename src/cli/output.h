/* A command's answer, on standard output. */
#pragma once

#include <stdio.h>

#include "util/buffer.h"
#include "util/error.h"

/* Prints the text, and frees it. Fails if memory ran out while it was made. */
void print_answer(struct buffer *text, struct error *error);

/* Flushes. The exit status: that of a failure if something could not be written. */
int finish_output(void);

/* Complains, unless the cause is that the reader of the output has gone. Returns EXIT_FAILURE. */
int fail(const struct error *error);
