/* Names code from a module's symbol table. */
#pragma once

#include <elfutils/libdwfl.h>

#include "util/array.h"
#include "util/pool.h"

struct elf_names {
    struct array functions;
    struct array starts; /* Of every function that has unwind information, named or not. */
};

/* Keeps only the functions that hold one of the addresses, which are the first words of a sorted
 * array, or all if that is NULL. */
void elf_names_read(struct elf_names *names, Dwfl_Module *module, const struct array *addresses);
void elf_names_free(struct elf_names *names);

/* The symbol that covers the address, still mangled, or NULL. */
const char *elf_names_find(const struct elf_names *names, uint64_t address);

struct extent {
    uint64_t start, end;
};

/* The function around the address, also in a stripped file. If none is known, it is empty and
 * starts at the address. */
struct extent elf_names_extent(const struct elf_names *names, uint64_t address);

/* The name as the programmer wrote it, without the marks of the compiler's clones. An outlined
 * function has that of its holder. */
const char *readable_name(const char *symbol, struct pool *pool);
