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
};

static inline struct code_place code_place_of(struct arena *arena, const char *function,
                                              const char *file, uint64_t line)
{
    return (struct code_place){arena_text(arena, function), arena_text_or_null(arena, file),
                               count_if(line, line)};
}
