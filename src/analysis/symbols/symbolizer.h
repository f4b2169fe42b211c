/* Gives the analysis the symbols that it wants of one module. The top of the symbol helper. */
#pragma once

#include "analysis/symbols/run_module.h"

/* Appends a symbol for every function at each of `places`, which holds struct wanted_symbol, and a
 * note if some or all are lacking. `modules` holds all the run's struct run_module, since a call
 * may have been made in another. */
void symbolize_module(struct array *modules, struct run_module *module, const struct array *places,
                      struct buffer *out);
