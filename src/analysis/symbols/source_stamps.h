/* Notes which version of each source file a module was built from, so that a later change shows. */
#pragma once

#include "analysis/symbols/describer.h"

/* Adds a struct source_stamp, with only its key and path, for a file that a symbol names. */
void source_stamps_want(struct table *stamps, const struct run_module *module, const char *file);

/* Completes them, and writes their records. The describer is that of the same module. */
void source_stamps_write(struct table *stamps, struct describer *describer, struct buffer *out);
