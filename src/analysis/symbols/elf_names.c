#include "analysis/symbols/elf_names.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/symbols/outlined.h"
#include "util/common.h"

#ifdef HAVE_DEMANGLER
char *cxa_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");
#endif

struct function {
    uint64_t start, size;
    const char *name;
};

/* Of several names for one function, the plainest comes last, and is the one that is found. */
static int by_start(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;
    int order = COMPARE(a->start, b->start);
    if (!order)
        order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (!order)
        order = COMPARE(strlen(b->name), strlen(a->name));
    return order ? order : strcmp(a->name, b->name);
}

/* The search table of .eh_frame_hdr, in the one encoding that linkers write. */
static void read_unwind_table(struct elf_names *names, const Elf_Data *data, uint64_t address)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum {
        HEADER_BYTES = 12,
        ENTRY_BYTES = 8
    };
    if (!data || data->d_size < HEADER_BYTES || memcmp(data->d_buf, usual, sizeof usual) != 0)
        return;
    for (size_t at = HEADER_BYTES; at + ENTRY_BYTES <= data->d_size; at += ENTRY_BYTES) {
        int32_t distance;
        memcpy(&distance, (const char *)data->d_buf + at, sizeof distance);
        array_push(&names->starts, &(uint64_t){address + (uint64_t)(int64_t)distance});
    }
}

static void read_starts(struct elf_names *names, Dwfl_Module *module)
{
    GElf_Addr bias;
    size_t count = 0;
    Elf *elf = dwfl_module_getelf(module, &bias);
    if (!elf || elf_getphdrnum(elf, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (gelf_getphdr(elf, (int)i, &header) && header.p_type == PT_GNU_EH_FRAME)
            read_unwind_table(
                names,
                elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz, ELF_T_BYTE),
                header.p_vaddr + bias);
    }
}

void elf_names_read(struct elf_names *names, Dwfl_Module *module, const struct array *addresses)
{
    *names = (struct elf_names){ARRAY_OF(struct function), ARRAY_OF(uint64_t)};
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_size && *name &&
            (!addresses || array_count_up_to(addresses, address + symbol.st_size - 1) >
                               (address ? array_count_up_to(addresses, address - 1) : 0)))
            array_push(&names->functions, &(struct function){address, symbol.st_size, name});
    }
    array_sort(&names->functions, by_start);
    read_starts(names, module);
}

void elf_names_free(struct elf_names *names)
{
    array_free(&names->functions);
    array_free(&names->starts);
}

static const struct function *function_at(const struct elf_names *names, uint64_t address)
{
    size_t count = array_count_up_to(&names->functions, address);
    const struct function *function = count ? array_at(&names->functions, count - 1) : NULL;
    return function && address - function->start < function->size ? function : NULL;
}

const char *elf_names_find(const struct elf_names *names, uint64_t address)
{
    const struct function *function = function_at(names, address);
    return function ? function->name : NULL;
}

struct extent elf_names_extent(const struct elf_names *names, uint64_t address)
{
    const struct function *function = function_at(names, address);
    if (function)
        return (struct extent){function->start, function->start + function->size};
    const uint64_t *starts = names->starts.items;
    const size_t count = array_count_up_to(&names->starts, address);
    if (!count)
        return (struct extent){address, address};
    return (struct extent){starts[count - 1],
                           count < names->starts.count ? starts[count] : UINT64_MAX};
}

const char *readable_name(const char *symbol, struct pool *pool)
{
    const struct symbol_part holder = holder_in_symbol(symbol);
    if (!holder.length)
        return *symbol ? "[OpenMP construct]" : "";
    const size_t length = MIN(holder.length, 1 + strcspn(holder.start + 1, ".@"));
    const char *name = pool_format(pool, "%.*s", (int)length, holder.start);
#ifdef HAVE_DEMANGLER
    char *demangled = strncmp(name, "_Z", 2) == 0 ? cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (demangled)
        name = pool_keep(pool, demangled);
    free(demangled);
#endif
    return name;
}
