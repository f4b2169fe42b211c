/* A command's answer, on standard output. */
#pragma once

#include <jansson.h>

#include "util/buffer.h"
#include "util/error.h"

/* As JSON, or as `to_text` words it. */
void print_answer(const json_t *answer, bool json,
                  void (*to_text)(const json_t *, struct buffer *));

/* Flushes. The exit status: that of a failure if something could not be written. */
int finish_output(void);

/* Complains, unless the cause is that the reader of the output has gone. Returns EXIT_FAILURE. */
int fail(const struct error *error);
