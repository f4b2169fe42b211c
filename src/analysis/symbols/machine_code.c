#include "analysis/symbols/machine_code.h"

#include <string.h>

#include "util/hash.h"

#define SHORTEST_CALL_BYTES 4

struct code_section {
    struct code_bytes code;
    bool holds_stubs;
};

struct slot {
    uint64_t address;
    const char *name;
};

struct exported {
    uint64_t hash, address;
};

static const char *read_symbol(Elf *elf, size_t table, size_t index, GElf_Sym *symbol)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_getscn(elf, table);
    if (!gelf_getshdr(section, &header) ||
        !gelf_getsym(elf_getdata(section, NULL), (int)index, symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol->st_name);
}

/* In a program at a fixed address, a function of another module has a value if that is taken. */
static void read_symbols(struct machine_code *code, size_t table)
{
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 1; (name = read_symbol(code->file->elf, table, i, &symbol)); i++) {
        if (symbol.st_shndx == SHN_UNDEF && symbol.st_value)
            array_push(&code->pointers, &name);
        if (symbol.st_shndx == SHN_UNDEF)
            code->looks_up_symbols |= strcmp(name, "dlsym") == 0 || strcmp(name, "dlvsym") == 0;
        else if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            table_put(&code->exports, &(struct exported){hash_text(0, name), symbol.st_value});
    }
}

static void read_relocations(struct machine_code *code, Elf_Data *data, size_t table)
{
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        GElf_Sym symbol;
        const size_t index = GELF_R_SYM(relocation.r_info);
        const char *name = index ? read_symbol(code->file->elf, table, index, &symbol) : NULL;
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        const bool is_for_calls = type == code->instructions->call_relocation;
        if (name && (is_for_calls || type == code->instructions->address_relocation))
            table_put(&code->slots, &(struct slot){relocation.r_offset, name});
        if (name && !is_for_calls && symbol.st_shndx == SHN_UNDEF)
            array_push(&code->pointers, &name);
    }
}

static void read_section(struct machine_code *code, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
        return;
    const bool is_code = header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_EXECINSTR;
    Elf_Data *data = is_code || header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
    if (header.sh_type == SHT_DYNSYM)
        read_symbols(code, elf_ndxscn(section));
    else if (data && !is_code)
        read_relocations(code, data, header.sh_link);
    else if (data && data->d_buf)
        array_push(&code->sections,
                   &(struct code_section){
                       {data->d_buf, data->d_size, header.sh_addr},
                       strstr(module_file_section_name(code->file, &header), "plt") != NULL});
}

void machine_code_open(struct machine_code *code, const struct module_file *file)
{
    GElf_Ehdr header;
    *code = (struct machine_code){
        .file = file,
        .instructions =
            gelf_getehdr(file->elf, &header) ? instruction_set_of(header.e_machine) : NULL,
        .sections = ARRAY_OF(struct code_section),
        .slots = TABLE_OF(struct slot, 1),
        .exports = TABLE_OF(struct exported, 1),
        .pointers = ARRAY_OF(const char *),
    };
    for (Elf_Scn *section = NULL;
         code->instructions && (section = elf_nextscn(file->elf, section));)
        read_section(code, section);
    if (!code->sections.count)
        code->instructions = NULL;
}

void machine_code_close(struct machine_code *code)
{
    array_free(&code->sections);
    table_free(&code->slots);
    table_free(&code->exports);
    array_free(&code->pointers);
    elf_names_free(&code->names);
}

/* The rest of the section that holds the address. Empty if none does. */
static struct code_section code_at(const struct machine_code *code, uint64_t address)
{
    ARRAY_EACH (const struct code_section, section, &code->sections)
        if (address - section->code.address < section->code.size)
            return (struct code_section){code_after(section->code, address - section->code.address),
                                         section->holds_stubs};
    return (struct code_section){0};
}

bool machine_code_spins(const struct machine_code *code, uint64_t address)
{
    const struct instruction_set *set = code->instructions;
    return set && (set->spins(code_at(code, address).code) ||
                   set->spins(code_at(code, address - set->spin_bytes).code));
}

const struct elf_names *machine_code_names(struct machine_code *code)
{
    if (!code->names.functions.item_size)
        elf_names_read(&code->names, code->file->module, NULL);
    return &code->names;
}

/* The symbol that the loader looks up for the branch, if it does. */
static const char *bound_name(const struct machine_code *code, const struct branch *branch)
{
    uint64_t address = branch->target;
    if (!branch->through_slot) {
        const struct code_section there = code_at(code, branch->target);
        if (!there.holds_stubs)
            return NULL;
        address = code->instructions->read_stub(there.code);
    }
    const struct slot *slot = table_find(&code->slots, &address);
    return slot ? slot->name : NULL;
}

/* A branch is believed only if it leads to a stub, to the start of a function or into a cold part.
 * So bytes that read as one by chance, as they may when read backwards from a site, do no harm. */
static bool follow(struct machine_code *code, const struct branch *branch,
                   struct transfer *transfer)
{
    *transfer = (struct transfer){branch->end - 1, .name = bound_name(code, branch)};
    if (transfer->name)
        return true;
    const struct code_section there = code_at(code, branch->target);
    if (branch->through_slot || !there.code.size || there.holds_stubs)
        return false;
    const char *name = elf_names_find(machine_code_names(code), branch->target);
    transfer->name = name ? name : "";
    transfer->is_to_cold_part = !branch->is_call && strstr(transfer->name, ".cold");
    transfer->target = elf_names_extent(machine_code_names(code), branch->target).start;
    return transfer->target == branch->target || transfer->is_to_cold_part;
}

static bool read_call(const struct machine_code *code, uint64_t code_address, size_t size,
                      struct branch *call)
{
    return code->instructions &&
           code->instructions->read_branch(code_at(code, code_address + 1 - size).code, call) &&
           call->is_call && call->end == code_address + 1;
}

bool machine_code_call(struct machine_code *code, uint64_t code_address, struct transfer *call)
{
    struct branch branch;
    for (size_t size = SHORTEST_CALL_BYTES; size <= LONGEST_BRANCH_BYTES; size++)
        if (read_call(code, code_address, size, &branch) && follow(code, &branch, call))
            return true;
    return false;
}

const char *machine_code_bound_callee(const struct machine_code *code, uint64_t code_address)
{
    const char *name = NULL;
    struct branch branch;
    for (size_t size = SHORTEST_CALL_BYTES; !name && size <= LONGEST_BRANCH_BYTES; size++)
        name = read_call(code, code_address, size, &branch) ? bound_name(code, &branch) : NULL;
    return name;
}

static struct code_bytes next_instruction(const struct machine_code *code, struct code_bytes rest)
{
    return code_after(rest, code->instructions->measure(rest));
}

static bool read_jump(const struct machine_code *code, struct code_bytes rest, struct branch *jump)
{
    return code->instructions->read_branch(rest, jump) && !jump->is_call;
}

bool machine_code_exits(struct machine_code *code, uint64_t function, struct array *jumps)
{
    const uint64_t end = elf_names_extent(machine_code_names(code), function).end;
    struct code_bytes rest = code_at(code, function).code;
    bool are_all_known = true;
    for (; rest.size && rest.address < end; rest = next_instruction(code, rest)) {
        struct branch jump;
        struct transfer transfer;
        if (read_jump(code, rest, &jump) && (jump.target < function || jump.target >= end) &&
            follow(code, &jump, &transfer))
            array_push(jumps, &transfer);
        else if (code->instructions->jumps_by_pointer(rest))
            are_all_known = false;
    }
    return are_all_known;
}

void machine_code_jumps_out(struct machine_code *code,
                            bool (*is_wanted)(const char *symbol, const char *context),
                            const char *context, struct array *jumps)
{
    bool uses_any = false;
    TABLE_EACH (const struct slot, slot, &code->slots)
        uses_any |= is_wanted(slot->name, context);
    ARRAY_EACH (const struct code_section, section, &code->sections) {
        struct code_bytes rest = section->code;
        for (; uses_any && !section->holds_stubs && rest.size;
             rest = next_instruction(code, rest)) {
            struct branch jump;
            const char *name = read_jump(code, rest, &jump) ? bound_name(code, &jump) : NULL;
            if (name && is_wanted(name, context))
                array_push(jumps, &(struct transfer){jump.end - 1, .name = name});
        }
    }
}

void machine_code_uses(struct machine_code *code, bool (*is_wanted)(const char *symbol),
                       struct table *uses)
{
    const struct elf_names *names = machine_code_names(code);
    ARRAY_EACH (const struct code_section, section, &code->sections) {
        for (struct code_bytes rest = section->code; rest.size;) {
            struct branch branch = {0};
            if (!code->instructions->read_branch(rest, &branch))
                branch.target = code->instructions->read_address(rest);
            rest = next_instruction(code, rest);
            const uint64_t target = branch.target;
            if (target && elf_names_extent(names, target).start == target &&
                !table_find(uses, &target) && is_wanted(elf_names_find(names, target)))
                table_put(uses, &(struct use){target, rest.address - 1});
        }
    }
}

void machine_code_calls_after(struct machine_code *code, uint64_t code_address,
                              bool (*is_wanted)(const char *symbol), struct array *calls)
{
    const uint64_t end = elf_names_extent(machine_code_names(code), code_address).end;
    struct code_bytes rest = code_at(code, code_address + 1).code;
    for (; rest.size && rest.address < end; rest = next_instruction(code, rest)) {
        struct branch branch;
        struct transfer transfer;
        if (code->instructions->read_branch(rest, &branch) && follow(code, &branch, &transfer) &&
            is_wanted(transfer.name))
            array_push(calls, &transfer.code_address);
    }
}

uint64_t machine_code_export(const struct machine_code *code, const char *name)
{
    const struct exported *export = table_find(&code->exports, &(uint64_t){hash_text(0, name)});
    return export ? export->address : 0;
}
