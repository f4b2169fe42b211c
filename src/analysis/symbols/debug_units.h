/* Goes through a file's compilation units, and says why if some cannot be read. */
#pragma once

#include "analysis/symbols/module_file.h"
#include "util/error.h"

/* For a file's name and its flaw. */
#define FLAW_FORMAT "Lines or inlined functions of %s are lost: %s."

struct debug_units {
    const struct module_file *file;
    Dwarf *dwarf;
    Dwarf_Addr bias; /* Added to the addresses in the debug information. */
    Dwarf_CU *current;
    struct error flaw; /* The first that was met. To have no debug information is none. */
};

void debug_units_open(struct debug_units *units, const struct module_file *file);

/* The next unit's entry in the file itself, which has its addresses and its lines. */
bool debug_units_next(struct debug_units *units, Dwarf_Die *unit);

/* The entry under which the current unit's functions lie. With -gsplit-dwarf it is in another file.
 * If that cannot be had, gives the unit's own entry and returns false. */
bool debug_units_tree(struct debug_units *units, Dwarf_Die *tree);

/* An attribute of the entry, or of the entry that it stands for. Zero or NULL if it has none. */
uint64_t entry_number(Dwarf_Die *entry, unsigned name);
const char *entry_text(Dwarf_Die *entry, unsigned name);

/* The file that such an attribute names by number, or NULL. `unit` comes as the one that
 * debug_units_next gave for the entry, and leaves as the one to whose folder the file is relative.
 */
const char *entry_file(Dwarf_Die *entry, unsigned name, Dwarf_Die *unit);

/* Visits each entry under this one, outer ones first. Functions lie at any depth: in namespaces,
 * modules and other functions. */
void entry_visit_all(Dwarf_Die *tree, void (*visit)(void *context, Dwarf_Die *entry),
                     void *context);
