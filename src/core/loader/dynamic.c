#include "core/loader/dynamic.h"

#include "core/process/machine.h"
#include "util/common.h"

#define HIDDEN_VERSION 0x8000

/* The loader relocates these entries in most objects, but not in all. */
EARLY static const void *table_at(const struct dynamic *object, const ElfW(Dyn) * entry)
{
    const uintptr_t address = entry->d_un.d_ptr;
    return (const void *)(address < object->bias ? object->bias + address : address);
}

EARLY struct dynamic dynamic_of(const struct link_map *object)
{
    struct dynamic found = {object->l_name, object->l_addr, object->l_ld};
    for (const ElfW(Dyn) *entry = found.entries; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            found.symbols = table_at(&found, entry);
        else if (entry->d_tag == DT_STRTAB)
            found.names = table_at(&found, entry);
        else if (entry->d_tag == DT_GNU_HASH)
            found.gnu_hash = table_at(&found, entry);
        else if (entry->d_tag == DT_HASH)
            found.hash = table_at(&found, entry);
        else if (entry->d_tag == DT_VERSYM)
            found.versions = table_at(&found, entry);
    }
    return found;
}

EARLY const struct link_map *dynamic_program(void)
{
    return _r_debug.r_map;
}

EARLY bool dynamic_is_own(const struct link_map *object)
{
    return object->l_ld == _DYNAMIC;
}

/* Without strcmp, which a sanitizer that is starting cannot pass on yet. */
EARLY static bool defines(const struct dynamic *object, uint32_t index, const char *name)
{
    const char *own = object->names + object->symbols[index].st_name;
    while (*own && *own == *name)
        own++, name++;
    return *own == *name && object->symbols[index].st_shndx != SHN_UNDEF &&
           !(object->versions && object->versions[index] & HIDDEN_VERSION);
}

EARLY static uint32_t search_gnu_hash(const struct dynamic *object, const char *name)
{
    const uint32_t bucket_count = object->gnu_hash[0];
    const uint32_t first_hashed = object->gnu_hash[1];
    const uint32_t filter_words = object->gnu_hash[2];
    const uint32_t *buckets = object->gnu_hash + 4 + filter_words * sizeof(uintptr_t) / 4;
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        const uint32_t link = chains[index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(object, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

EARLY static uint32_t search_hash(const struct dynamic *object, const char *name)
{
    const uint32_t bucket_count = object->hash[0];
    const uint32_t *buckets = object->hash + 2;
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(object, index, name))
        index = chains[index];
    return index;
}

EARLY const ElfW(Sym) * dynamic_symbol(const struct dynamic *object, const char *name)
{
    const uint32_t index = object->gnu_hash ? search_gnu_hash(object, name)
                           : object->hash   ? search_hash(object, name)
                                            : 0;
    return index ? &object->symbols[index] : NULL;
}

EARLY void *dynamic_address(const struct dynamic *object, const char *name)
{
    const ElfW(Sym) *symbol = dynamic_symbol(object, name);
    return symbol ? (void *)(object->bias + symbol->st_value) : NULL;
}

EARLY void *next_in_line(void **cache, const char *name)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (found)
        return found;
    bool is_past = false;
    for (const struct link_map *next = dynamic_program(); next; next = next->l_next) {
        const struct dynamic object = dynamic_of(next);
        void *address = dynamic_is_own(next) ? NULL : dynamic_address(&object, name);
        found = address ? address : found;
        if (address && is_past)
            break;
        is_past |= dynamic_is_own(next);
    }
    __atomic_store_n(cache, found, __ATOMIC_RELAXED);
    return found;
}

struct relocations {
    const ElfW(Rela) * items;
    size_t count;
};

static struct relocations relocations_of(const struct dynamic *object, ElfW(Sxword) table_tag,
                                         ElfW(Sxword) size_tag)
{
    struct relocations found = {0};
    for (const ElfW(Dyn) *entry = object->entries; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == table_tag)
            found.items = table_at(object, entry);
        else if (entry->d_tag == size_tag)
            found.count = entry->d_un.d_val / sizeof *found.items;
    }
    return found;
}

void dynamic_visit_references(const struct dynamic *object, reference_visitor *visit, void *context)
{
    const struct relocations tables[] = {relocations_of(object, DT_JMPREL, DT_PLTRELSZ),
                                         relocations_of(object, DT_RELA, DT_RELASZ)};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (size_t i = 0; tables[table].items && i < tables[table].count; i++) {
            const ElfW(Rela) *relocation = &tables[table].items[i];
            const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
            const uintptr_t place = object->bias + relocation->r_offset;
            if (relocation_stores_address(ELF64_R_TYPE(relocation->r_info)) &&
                place % sizeof place == 0)
                visit(context,
                      &(struct reference){object->names + symbol->st_name, symbol,
                                          (uintptr_t *)place, (uintptr_t)relocation->r_addend});
        }
    }
}
