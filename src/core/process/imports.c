#include "core/process/imports.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/common.h"

static uintptr_t dynamic_entry(const struct link_map *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries on most processors, but not on all. */
static const void *dynamic_table(const struct link_map *library, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_entry(library, tag);
    return (const void *)(address < library->l_addr ? library->l_addr + address : address);
}

void redirect_import(const struct link_map *library, const char *name, void *replacement)
{
    static const ElfW(Sxword) tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    const uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        const ElfW(Rela) *relocations = dynamic_table(library, tables[table][0]);
        size_t count = dynamic_entry(library, tables[table][1]) / sizeof *relocations;
        for (size_t i = 0; i < count; i++) {
            uintptr_t place = library->l_addr + relocations[i].r_offset;
            if (strcmp(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name) == 0 &&
                !mprotect((void *)(place - place % page_bytes), page_bytes, PROT_READ | PROT_WRITE))
                *(void **)place = replacement;
        }
    }
}
