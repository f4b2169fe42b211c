/* Describes addresses with libdw. Part of the symbol helper. */
#pragma once

#include "analysis/symbol_records.h"

/* Appends a symbol for every function at each offset, or a note that says why there are none.
 * `offsets` holds struct wanted_symbol, in rising order. */
void symbolize_module(const struct wanted_module *wanted, const struct array *offsets,
                      struct buffer *out);
