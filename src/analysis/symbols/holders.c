#include "analysis/symbols/holders.h"

#include <dwarf.h>
#include <stdlib.h>

#include "analysis/symbols/debug_units.h"
#include "analysis/symbols/outlined.h"
#include "util/common.h"

struct forks {
    uint64_t function;
    struct array code_addresses;
};

bool entry_is_outlined(Dwarf_Die *function)
{
    return is_outlined(entry_text(function, DW_AT_name)) ||
           is_outlined(entry_text(function, DW_AT_linkage_name));
}

/* The entry that has the source's structure, for one that is inlined, cloned or optimised late. */
static Dwarf_Die origin_of(Dwarf_Die *function)
{
    Dwarf_Die origin = *function;
    Dwarf_Attribute attribute;
    for (int step = 0; step < 4 && dwarf_attr(&origin, DW_AT_abstract_origin, &attribute); step++)
        if (!dwarf_formref_die(&attribute, &origin))
            return *function;
    return origin;
}

bool entry_holder(Dwarf_Die *outlined, Dwarf_Die *holder)
{
    if (!is_outlined_by_gcc(entry_text(outlined, DW_AT_name)))
        return false;
    Dwarf_Die origin = origin_of(outlined);
    Dwarf_Die *scopes = NULL;
    const int count = dwarf_getscopes_die(&origin, &scopes);
    bool found = false;
    for (int i = 1; i < count && !found; i++) {
        *holder = scopes[i];
        found = dwarf_tag(holder) == DW_TAG_subprogram && !entry_is_outlined(holder);
    }
    free(scopes);
    return found;
}

const char *outlined_symbol_within(Dwarf_Die *function)
{
    SCOPED(array) blocks = ARRAY_OF(Dwarf_Die);
    Dwarf_Die entry = origin_of(function);
    array_push(&blocks, &entry);
    for (size_t i = 0; i < blocks.count; i++) {
        int status = dwarf_child(array_at(&blocks, i), &entry);
        for (; status == 0; status = dwarf_siblingof(&entry, &entry)) {
            if (dwarf_tag(&entry) == DW_TAG_lexical_block)
                array_push(&blocks, &entry);
            else if (dwarf_tag(&entry) == DW_TAG_subprogram && entry_is_outlined(&entry))
                return entry_text(&entry, DW_AT_name);
        }
    }
    return NULL;
}

void holders_free(struct holders *holders)
{
    TABLE_EACH (struct forks, forks, &holders->forks)
        array_free(&forks->code_addresses);
    table_free(&holders->forks);
    table_free(&holders->uses);
}

void holders_search(struct holders *holders, struct machine_code *code, uint64_t address,
                    struct array *found)
{
    if (!code || !code->instructions)
        return;
    if (!holders->uses.key_words) {
        *holders = (struct holders){TABLE_OF(struct use, 1), TABLE_OF(struct forks, 1)};
        machine_code_uses(code, is_outlined, &holders->uses);
    }
    for (;;) {
        const uint64_t function = elf_names_extent(machine_code_names(code), address).start;
        const struct use *use = table_find(&holders->uses, &function);
        struct forks *forks = use ? table_get(&holders->forks, &function) : NULL;
        if (!forks || forks->code_addresses.item_size)
            return;
        address = use->code_address;
        forks->code_addresses = ARRAY_OF(uint64_t);
        machine_code_calls_after(code, address, takes_outlined, &forks->code_addresses);
        array_push(&forks->code_addresses, &address);
        ARRAY_EACH (const uint64_t, fork, &forks->code_addresses)
            array_push(found, fork);
    }
}

const struct array *holders_forks(const struct holders *holders, uint64_t function)
{
    const struct forks *forks = table_find(&holders->forks, &function);
    return forks ? &forks->code_addresses : NULL;
}
