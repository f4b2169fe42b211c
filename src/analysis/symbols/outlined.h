/* Knows the symbols of the functions that compilers make of OpenMP's regions and tasks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False for NULL. */
bool is_outlined(const char *symbol);

/* gcc's debug information also nests such a function in the one that it was taken from. */
bool is_outlined_by_gcc(const char *symbol);

struct symbol_part {
    const char *start;
    size_t length;
};

/* The symbol of the function that holds the construct, or all of any other symbol. It is empty if
 * the compiler has left that out, as clang does. */
struct symbol_part holder_in_symbol(const char *symbol);

/* Whether a call of this function of an OpenMP runtime is given an outlined function. */
bool takes_outlined(const char *symbol);
