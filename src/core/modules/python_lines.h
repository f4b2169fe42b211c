/* Finds the line of a Python instruction, in a way that a signal handler may use. */
#pragma once

#include <stdint.h>

struct python_code {
    int minor;            /* Of the version. */
    uintptr_t line_table; /* A bytes object, which may be gone. */
    int first_line;
};

/* `instruction` is a byte offset. Zero if it has no line, or the table cannot be read. */
int python_line_of(struct python_code code, int instruction);
