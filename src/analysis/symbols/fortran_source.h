/* Reads a Fortran source file, in free or fixed form, as far as is needed to find its calls. */
#pragma once

#include <stdbool.h>

#include "util/array.h"
#include "util/pool.h"

enum statement_kind {
    STATEMENT_PLAIN,
    STATEMENT_CALL,
    STATEMENT_HEADER, /* It begins a procedure. */
    STATEMENT_END,    /* The `end` or `contains` after a procedure's executable statements. */
    STATEMENT_IF,     /* These three open a construct. */
    STATEMENT_DO,
    STATEMENT_OTHER_CONSTRUCT,
    STATEMENT_BRANCH, /* `else` or `case`. */
    STATEMENT_CLOSE,
    STATEMENT_JUMP,      /* It goes elsewhere, perhaps under a condition. */
    STATEMENT_DIRECTIVE, /* Of OpenMP, say. */
};

#define NO_CONSTRUCT SIZE_MAX

struct statement {
    uint64_t first_line, last_line;
    enum statement_kind kind;
    uint64_t label, closing_label; /* Its own, and that of the end of an old `do`. Or zero. */
    size_t construct; /* The statement that opened the one that this lies in, divides or closes. */
    const char *text; /* Its lines joined, in lower case, without label, comments and strings. */
};

/* Appends each struct statement, in order, or none if the file cannot be read. */
void fortran_source_read(const char *path, struct array *statements, struct pool *pool);

/* Whether the statement has the name as a word. */
bool statement_mentions(const struct statement *statement, const char *name);
