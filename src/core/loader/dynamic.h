/* Reads a loaded object's dynamic section: the symbols that it defines, and the words in which the
 * loader has put the addresses of those that it uses. Nothing here calls the loader, or allocates.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dynamic {
    const char *path; /* Empty for the program. */
    uintptr_t bias;
    const ElfW(Dyn) * entries;
    const ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *gnu_hash, *hash;
    const ElfW(Versym) * versions;
};

struct dynamic dynamic_of(const struct link_map *object);

/* The program, from which l_next leads to the other objects in the order they were loaded. Only
 * the objects that it began with are safe to visit without dl_iterate_phdr's lock. */
const struct link_map *dynamic_program(void);

/* The object that this code is in. */
bool dynamic_is_own(const struct link_map *object);

/* The object's own definition, in its default version. NULL if it has none. */
const ElfW(Sym) * dynamic_symbol(const struct dynamic *object, const char *name);

/* The address of that definition, or NULL. */
void *dynamic_address(const struct dynamic *object, const char *name);

/* The function that one of ours stands in for: the next that was loaded, or else an earlier one.
 * `cache` starts as NULL. An allocator or a sanitizer may call this while it starts. */
void *next_in_line(void **cache, const char *name);

struct reference {
    const char *name;
    const ElfW(Sym) * symbol;
    uintptr_t *place; /* It holds the symbol's address plus the addend, once it is bound. */
    uintptr_t addend;
};

typedef void reference_visitor(void *context, const struct reference *reference);

void dynamic_visit_references(const struct dynamic *object, reference_visitor *visit,
                              void *context);
