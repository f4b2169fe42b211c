/* Finds the line of a Fortran call in the source. Part of the symbol helper.
 *
 * gfortran gives a call the first line of its procedure if the callee has an interface and every
 * argument is a plain variable, as in `call MPI_Wait(request, status, error)`. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

bool is_fortran(Dwarf_Die *unit);

/* The line of the procedure at `first_line` that makes `call` at this address. Zero if the source
 * cannot be read, or leaves a doubt. */
uint64_t fortran_call_line(Dwarf_Die *unit, uint64_t address, const char *file, uint64_t first_line,
                           const char *call);
