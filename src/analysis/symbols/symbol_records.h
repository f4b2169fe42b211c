/* What passes between the analysis and its symbol helper, and is kept in a run's `symbols`. */
#pragma once

#include "trace/record.h"

/* A module's key is the same on every rank that loaded the same file. */
struct wanted_module {
    uint64_t key;
    const char *path, *build_id;
};

struct wanted_symbol {
    uint64_t module, offset;
    const char *call; /* The MPI function that is called there, if any. */
};

/* One of the functions at an address. Level 0 is the innermost, inlined into level 1, and so on. */
struct symbol {
    uint64_t module, offset, level;
    uint64_t line, function_line; /* Zero where unknown. */
    const char *function;
    const char *file;          /* With `line`: the place within the function. */
    const char *function_file; /* With `function_line`: where the function is defined. */
};

extern const struct layout wanted_module_layout, wanted_symbol_layout, symbol_layout;
