/* Names code from a module's symbol table. Part of the symbol helper. */
#pragma once

#include <elfutils/libdwfl.h>

#include "util/array.h"
#include "util/pool.h"

struct elf_names {
    struct array functions;
    struct array starts; /* Of every function that has unwind information, named or not. */
};

/* Keeps only the functions that hold one of the addresses: the first words of a sorted array. */
void elf_names_read(struct elf_names *names, Dwfl_Module *module, const struct array *addresses);
void elf_names_free(struct elf_names *names);

/* The symbol that covers the address, still mangled, or NULL. */
const char *elf_names_find(const struct elf_names *names, uint64_t address);

/* Where the function around the address starts, also in a stripped file. Else the address. */
uint64_t elf_names_start(const struct elf_names *names, uint64_t address);

/* The name as the programmer wrote it, without the marks of the compiler's clones. */
const char *readable_name(const char *symbol, struct pool *pool);
