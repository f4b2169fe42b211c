/* Mends the lines that gfortran gives to calls.
 *
 * If the callee has an interface and every argument is a plain variable, as in `call
 * MPI_Wait(request, status, error)`, the call has no line of its own. It borrows that of the
 * construct or procedure around it, which is the first or the last line of that. Only the source
 * tells which calls did. */
#pragma once

#include <elfutils/libdw.h>

#include "analysis/symbols/machine_code.h"

/* Keeps what it has learnt of each source file. It starts as zeros. */
struct fortran_lines {
    struct table files;
    struct pool pool;
    const char *lacking; /* The first source file for want of which a call lost its line. */
};

void fortran_lines_free(struct fortran_lines *lines);

/* Whether a line of this file may be one of those. `scope` is its function, or NULL. */
bool fortran_lines_apply(Dwarf_Die *scope, const char *file);

struct fortran_call {
    Dwarf_Die *unit;
    uint64_t code_address, address; /* In the module, and in the terms of the unit. */
    const char *callee;             /* "" if nothing is known to be called there. */
};

/* The line of the symbol's function that makes the call. Zero if there is any doubt. */
uint64_t fortran_true_line(struct fortran_lines *lines, struct machine_code *code,
                           struct fortran_call call, const struct symbol *symbol);

/* What the source calls the procedure with this symbol. */
const char *fortran_name(const char *symbol, struct pool *pool);
