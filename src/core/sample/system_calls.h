/* What a system call does, and to which file. Both look-ups are safe in a signal handler. */
#pragma once

#include <stdbool.h>

#include "trace/sample.h"

#define SYSTEM_CALL_ARGUMENTS 2 /* As many as may name a file. */

struct system_call;

/* Finds the C library's functions. Must come before system_call_at. */
void system_calls_prepare(void);

/* These two give NULL for a call that has no action. */
const struct system_call *system_call_numbered(long number);

/* By the raw addresses of a stack that may be in the call's function, innermost first. */
const struct system_call *system_call_at(const uint64_t *frames, size_t depth);

/* Sets the sample's action, and its file if one of the first `count` arguments names one. */
void system_call_describe(const struct system_call *call, const uint64_t *arguments, size_t count,
                          struct sample *sample);
