#include "core/loader/dynamic.h"

#include <string.h>

#include "core/process/machine.h"

#define HIDDEN_VERSION 0x8000

/* Zero if the object has no such entry. */
EARLY static uintptr_t value_of(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries in most objects, but not in all. */
EARLY static const void *table_of(const struct link_map *object, ElfW(Sxword) tag)
{
    const uintptr_t address = value_of(object, tag);
    return (const void *)(address && address < object->l_addr ? object->l_addr + address : address);
}

EARLY bool dynamic_is_own(const struct link_map *object)
{
    return object->l_ld == _DYNAMIC;
}

/* The symbol, if it defines the name. Without strcmp, which a sanitizer that is starting cannot
 * pass on yet. With `skips` any version will do, once so many have been passed over. */
EARLY static const ElfW(Sym) *
    definition(const struct link_map *object, uint32_t index, const char *name, unsigned *skips)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)table_of(object, DT_SYMTAB) + index;
    const char *own = (const char *)table_of(object, DT_STRTAB) + symbol->st_name;
    while (*own && *own == *name)
        own++, name++;
    if (*own != *name || symbol->st_shndx == SHN_UNDEF)
        return NULL;
    if (skips)
        return (*skips)-- ? NULL : symbol;
    const ElfW(Versym) *versions = table_of(object, DT_VERSYM);
    return versions && versions[index] & HIDDEN_VERSION ? NULL : symbol;
}

EARLY static const ElfW(Sym) * search_gnu_hash(const struct link_map *object, const uint32_t *table,
                                               const char *name, unsigned *skips)
{
    const uint32_t bucket_count = table[0];
    const uint32_t first_hashed = table[1];
    const uint32_t filter_words = table[2];
    const uint32_t *buckets = table + 4 + filter_words * sizeof(uintptr_t) / 4;
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        const uint32_t link = chains[index - first_hashed];
        const ElfW(Sym) *symbol =
            (link | 1) == (hash | 1) ? definition(object, index, name, skips) : NULL;
        if (symbol || link & 1)
            return symbol;
    }
    return NULL;
}

EARLY static const ElfW(Sym) * search_hash(const struct link_map *object, const uint32_t *table,
                                           const char *name, unsigned *skips)
{
    const uint32_t bucket_count = table ? table[0] : 0;
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = bucket_count ? table[2 + hash % bucket_count] : 0;
    const ElfW(Sym) *symbol = NULL;
    while (index && !(symbol = definition(object, index, name, skips)))
        index = table[2 + bucket_count + index];
    return symbol;
}

EARLY static const ElfW(Sym) *
    search(const struct link_map *object, const char *name, unsigned *skips)
{
    const uint32_t *table = table_of(object, DT_GNU_HASH);
    return table ? search_gnu_hash(object, table, name, skips)
                 : search_hash(object, table_of(object, DT_HASH), name, skips);
}

EARLY const ElfW(Sym) * dynamic_symbol(const struct link_map *object, const char *name)
{
    return search(object, name, NULL);
}

const ElfW(Sym) * dynamic_version(const struct link_map *object, const char *name, unsigned index)
{
    return search(object, name, &index);
}

EARLY void *dynamic_address(const struct link_map *object, const char *name)
{
    const ElfW(Sym) *symbol = dynamic_symbol(object, name);
    return symbol ? (void *)(object->l_addr + symbol->st_value) : NULL;
}

bool dynamic_mentions(const struct link_map *object, const char *text)
{
    const char *names = table_of(object, DT_STRTAB);
    return names && memmem(names, value_of(object, DT_STRSZ), text, strlen(text));
}

EARLY void *next_in_line(void **cache, const char *name)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (found)
        return found;
    bool is_past = false;
    LOADED_EACH (object) {
        void *address = dynamic_is_own(object) ? NULL : dynamic_address(object, name);
        found = address ? address : found;
        if (address && is_past)
            break;
        is_past |= dynamic_is_own(object);
    }
    __atomic_store_n(cache, found, __ATOMIC_RELAXED);
    return found;
}

bool reference_next(struct reference *reference, const struct link_map *object)
{
    static const ElfW(Sxword) tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    while (reference->left || reference->tables_begun < COUNT_OF(tables)) {
        if (!reference->left) {
            const ElfW(Sxword) *tags = tables[reference->tables_begun++];
            reference->symbols = table_of(object, DT_SYMTAB);
            reference->names = table_of(object, DT_STRTAB);
            reference->next = table_of(object, tags[0]);
            reference->left = reference->next ? value_of(object, tags[1]) / sizeof(ElfW(Rela)) : 0;
            continue;
        }
        const ElfW(Rela) *relocation = reference->next++;
        const uintptr_t place = object->l_addr + relocation->r_offset;
        reference->left--;
        if (relocation_stores_address(ELF64_R_TYPE(relocation->r_info)) &&
            place % sizeof place == 0) {
            reference->symbol = &reference->symbols[ELF64_R_SYM(relocation->r_info)];
            reference->name = reference->names + reference->symbol->st_name;
            reference->place = (uintptr_t *)place;
            reference->addend = (uintptr_t)relocation->r_addend;
            return true;
        }
    }
    return false;
}
