/* Gives the functions, files and lines at addresses of one module. */
#pragma once

#include "analysis/symbols/debug_units.h"
#include "analysis/symbols/fortran_lines.h"
#include "analysis/symbols/holders.h"
#include "analysis/symbols/run_module.h"

struct describer {
    struct run_module *module; /* One whose file can be had. */
    struct pool *pool;
    struct table places;
    struct holders holders;
    struct elf_names names;
    struct debug_units units;
    struct fortran_lines fortran;
};

void describer_init(struct describer *describer, struct run_module *module, struct pool *pool);
void describer_free(struct describer *describer);

/* All addresses are named first, so that one pass over the debug information finds them. */
void describer_want(struct describer *describer, uint64_t address);
void describer_read(struct describer *describer);

/* Appends a struct symbol for each function at the address, innermost first, without its key.
 * `callee` is the function that is called there, or "" if that is not known. */
void describer_describe(struct describer *describer, uint64_t address, const char *callee,
                        struct array *symbols);

/* Visits the units that hold the wanted addresses, some of them more than once. */
void describer_each_unit(struct describer *describer,
                         void (*visit)(void *context, Dwarf *dwarf, Dwarf_Die *unit),
                         void *context);

/* The path that a symbol has for a file of that unit. */
const char *describer_path(struct describer *describer, Dwarf_Die *unit, const char *file);
