/* Reads a loaded object's dynamic section: the symbols that it defines, and the words in which the
 * loader has put the addresses of those that it uses. Nothing here calls the loader, or allocates.
 */
#pragma once

#include <link.h>

#include "util/common.h"

/* In the order they were loaded. The program comes first, and has an empty name. Only the objects
 * that it began with are safe to visit without loaded_hold. */
#define LOADED_EACH(object)                                                                        \
    for (const struct link_map *(object) = _r_debug.r_map; (object); (object) = (object)->l_next)

/* The object that this code is in. */
bool dynamic_is_own(const struct link_map *object);

/* The object's own definition, in its default version. NULL if it has none. */
const ElfW(Sym) * dynamic_symbol(const struct link_map *object, const char *name);

/* The address of that definition, or NULL. */
void *dynamic_address(const struct link_map *object, const char *name);

/* Each of the object's definitions of the name in turn, whatever its version. NULL after the last.
 */
const ElfW(Sym) * dynamic_version(const struct link_map *object, const char *name, unsigned index);

/* Whether the text occurs in the name of a symbol that it defines or uses. */
bool dynamic_mentions(const struct link_map *object, const char *text);

/* The function that one of ours stands in for: the next that was loaded, or else an earlier one.
 * `cache` starts as NULL. An allocator or a sanitizer may call this while it starts. */
void *next_in_line(void **cache, const char *name);

struct reference {
    const char *name;
    const ElfW(Sym) * symbol;
    uintptr_t *place; /* It holds the symbol's address plus the addend, once it is bound. */
    uintptr_t addend;

    /* Where the loop stands. */
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Rela) * next;
    size_t left, tables_begun;
};

bool reference_next(struct reference *reference, const struct link_map *object);

#define REFERENCE_EACH(item, object)                                                               \
    for (struct reference(item) = {0}; reference_next(&(item), object);)
