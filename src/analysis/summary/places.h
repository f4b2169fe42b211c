/* Where in the program a row of the summary is. */
#pragma once

#include "analysis/summary/values.h"

struct code_place {
    const char *function, *file;
    int64_t line;
};

struct call_place {
    const char *call;
    struct code_place code;
    /* Where long calls show it: the user's line that leads there, and the library that it is in. */
    struct code_place called_from;
    const char *library;
};

static inline struct code_place code_place_of(struct arena *arena, const char *function,
                                              const char *file, uint64_t line)
{
    return (struct code_place){arena_text(arena, function), arena_text_or_null(arena, file),
                               count_if(line, line)};
}
