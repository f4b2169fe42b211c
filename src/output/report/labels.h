/* How the text report names the function or the call site of a row of the summary. */
#pragma once

#include "output/report/json.h"

/* A row of `functions` or `blame`, without its parameters, and with its file and line. */
const char *function_label(const json_t *row, struct pool *pool);

/* Where a call site is: "halo.c:41", or without a line, "exchange". It may be empty. */
const char *place_label(const json_t *row, struct pool *pool);

/* A row of `sites` or `wait_paths`: "Send at halo.c:41", or without a line, "Send in exchange". */
const char *site_label(const json_t *row, struct pool *pool);

/* The nearest few of a row's `callers`. */
const char *callers_label(const json_t *row, struct pool *pool);
