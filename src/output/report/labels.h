/* How the text report names the function or the call site of a row of the summary. */
#pragma once

#include "analysis/summary/places.h"

/* A function without its parameters, and with its file and line. */
const char *function_label(const struct code_place *code, struct pool *pool);

/* Where a call site is: "halo.c:41", or without a line, "exchange". It may be empty. */
const char *place_label(const struct code_place *code, struct pool *pool);

/* What follows the call's name in a sentence: " (halo.c:41), called from step (app.c:12)", or
 * inside a library " of libpetsc under solve (app.c:30)". It has no offsets, and may be empty. */
const char *site_words(const struct call_place *site, struct pool *pool);

/* "Send at halo.c:41". Without a line, "Send in exchange", or in a library "Send under app.c:30".
 */
const char *site_label(const struct call_place *site, struct pool *pool);

/* The nearest few of a row's `callers`. */
const char *callers_label(const char *all_callers, struct pool *pool);
