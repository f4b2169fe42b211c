/* Runs the program that reads debug information. It is a process apart, so that neither its memory
 * nor a fault in a damaged file can touch the application. */
#pragma once

#include "util/buffer.h"
#include "util/error.h"

/* Appends the helper's records to `answer`, also those that came before a failure. */
int symbol_helper_ask(const struct buffer *question, int64_t deadline_ns, struct buffer *answer,
                      struct error *error);
