/* Describes addresses with libdw. Part of the symbol helper. */
#pragma once

#include <elfutils/libdwfl.h>

#include "analysis/symbols/symbol_records.h"

/* The file, with its separate debug file if it has one. dwfl_end is due even after NULL. */
Dwfl_Module *symbolizer_open(const char *path, Dwfl **session);

/* Appends a symbol for every function at each offset, or a note that says why there are none.
 * `offsets` holds struct wanted_symbol, in rising order. */
void symbolize_module(const struct wanted_module *wanted, const struct array *offsets,
                      struct buffer *out);
