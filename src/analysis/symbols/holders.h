/* Finds the function of the source that a compiler took an outlined function from.
 *
 * gcc's debug information nests the one in the other. clang's has no such link, and neither have
 * its symbols, so the machine code is searched for the place that hands it to the runtime. */
#pragma once

#include <elfutils/libdw.h>

#include "analysis/symbols/machine_code.h"

#define MAX_NESTED_CONSTRUCTS 16

bool entry_is_outlined(Dwarf_Die *function);

/* The function of the source around an outlined one. False if it is nested in none. */
bool entry_holder(Dwarf_Die *outlined, Dwarf_Die *holder);

/* The symbol of a function that was outlined from this one, or NULL. For a lambda or a static
 * function that is only inlined, nothing else has the full name. */
const char *outlined_symbol_within(Dwarf_Die *function);

/* What has been found in one module's machine code. It starts as zeros. */
struct holders {
    struct table uses, forks;
};

void holders_free(struct holders *holders);

/* Searches for the forks of the outlined function around an address, and for those of the outlined
 * functions that they lie in. Appends the code addresses that are new. `code` may be NULL. */
void holders_search(struct holders *holders, struct machine_code *code, uint64_t address,
                    struct array *found);

/* The code addresses at which the function that starts here may be handed to the runtime. The last
 * is where it is first used. NULL if none were found. */
const struct array *holders_forks(const struct holders *holders, uint64_t function);
