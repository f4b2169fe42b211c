/* Finds a source file, and says whether it is still the one that the program was built from. */
#pragma once

#include "analysis/summary/merged.h"

enum source_state {
    SOURCE_SAME,      /* It has the digest that the compiler or the run noted. */
    SOURCE_OLDER,     /* There is no digest, and it is no younger than the build. */
    SOURCE_UNCHECKED, /* All that is known is that it is older than the run. */
    SOURCE_NEWER,     /* There is no digest, and it was written after the build. */
    SOURCE_CHANGED,
    SOURCE_MISSING,
};

/* As the JSON has it. */
const char *source_state_name(enum source_state state);

struct source_file {
    enum source_state state;
    struct path path; /* Where it was found. */
    struct buffer contents;
};

/* `folder` is where the sources lie now, or NULL. Below it, the longest end of the file's path that
 * exists is taken. */
void source_file_open(struct source_file *source, const struct merged *merged, const char *module,
                      const char *file, const char *folder);
void source_file_free(struct source_file *source);

/* A line without its end, counted from 1. NULL if there is none. Lines must be asked for in rising
 * order, and `*place` is all zero at first. */
struct line_place {
    uint64_t lines_before;
    size_t offset;
};
const char *source_file_line(const struct source_file *source, uint64_t number,
                             struct line_place *place, struct pool *pool);
