#include "analysis/symbols/symbolizer.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/symbols/elf_names.h"
#include "analysis/symbols/fortran_lines.h"
#include "trace/schema.h"
#include "util/common.h"
#include "util/files.h"

struct address {
    uint64_t offset;
    const char *call;
    struct array scopes; /* Dwarf_Die: the function, then what is inlined into it, and so on. */
};

struct symbolizer {
    const struct wanted_module *wanted;
    struct array addresses;
    struct elf_names names;
    Dwarf_Addr bias;
    struct pool pool;
    struct buffer *out;
};

/* Whether the entry's code holds a wanted address. If it is a function, they get it as a scope. */
static bool claim_addresses(struct symbolizer *work, Dwarf_Die *entry)
{
    const int tag = dwarf_tag(entry);
    bool any = false;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* The linker leaves the code that it discarded at address zero. */
        size_t first = array_count_up_to(&work->addresses, start + work->bias - 1);
        size_t last = start ? array_count_up_to(&work->addresses, end + work->bias - 1) : first;
        any |= first < last;
        for (size_t i = first; i < last && tag != DW_TAG_compile_unit; i++) {
            struct address *address = array_at(&work->addresses, i);
            if (tag == DW_TAG_subprogram)
                address->scopes.count = 0;
            array_push(&address->scopes, entry);
        }
    }
    return any;
}

/* The whole tree is walked, since functions also lie in namespaces, modules and other functions. */
static void find_scopes(struct symbolizer *work, Dwarf_Die *unit)
{
    struct array path = ARRAY_OF(Dwarf_Die);
    Dwarf_Die child;
    if (dwarf_child(unit, &child) == 0)
        array_push(&path, &child);
    while (path.count) {
        Dwarf_Die *entry = array_last(&path);
        int tag = dwarf_tag(entry);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            claim_addresses(work, entry);
        bool has_child = dwarf_child(entry, &child) == 0;
        if (dwarf_siblingof(entry, entry) != 0)
            path.count--;
        if (has_child)
            array_push(&path, &child);
    }
    array_free(&path);
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0 ? value : 0;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static const char *whole_path(struct symbolizer *work, Dwarf_Die *unit, const char *file)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);
    if (!file || *file == '/' || !folder || *folder != '/')
        return file;
    return pool_format(&work->pool, "%s/%s", folder, file);
}

/* The file that an attribute of the entry, or of the entry that it stands for, names by number. */
static const char *file_of(struct symbolizer *work, Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return whole_path(work, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

static bool is_mangled(const char *name)
{
    return name && strncmp(name, "_Z", 2) == 0;
}

static const char *name_from_symbols(struct symbolizer *work, uint64_t offset)
{
    const char *symbol = elf_names_find(&work->names, offset);
    if (symbol)
        return readable_name(symbol, &work->pool);
    return pool_format(&work->pool, "%s+0x%" PRIx64, path_base(work->wanted->path),
                       elf_names_start(&work->names, offset));
}

/* A mangled name has the class and the parameters, which the plain one lacks. */
static const char *name_of(struct symbolizer *work, Dwarf_Die *scope, uint64_t offset)
{
    const char *linkage = text_of(scope, DW_AT_linkage_name);
    const char *plain = text_of(scope, DW_AT_name);
    if (is_mangled(linkage))
        return readable_name(linkage, &work->pool);
    if (!plain ||
        (dwarf_tag(scope) == DW_TAG_subprogram && is_mangled(elf_names_find(&work->names, offset))))
        return name_from_symbols(work, offset);
    return is_mangled(plain) ? readable_name(plain, &work->pool) : plain;
}

static void describe(struct symbolizer *work, const struct address *address)
{
    struct symbol symbol = {.module = work->wanted->key, .offset = address->offset};
    Dwarf_Die unit;
    if (!address->scopes.count || !dwarf_diecu(address->scopes.items, &unit, NULL, NULL)) {
        symbol.function = name_from_symbols(work, address->offset);
        record_write(work->out, &symbol_layout, &symbol);
        return;
    }
    int number = 0;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address->offset - work->bias);
    if (line && dwarf_lineno(line, &number) == 0) {
        symbol.file = whole_path(work, &unit, dwarf_linesrc(line, NULL, NULL));
        symbol.line = (uint64_t)number;
    }
    for (size_t i = address->scopes.count; i-- > 0; symbol.level++) {
        Dwarf_Die *scope = array_at(&address->scopes, i);
        symbol.function = name_of(work, scope, address->offset);
        symbol.function_file = file_of(work, scope, DW_AT_decl_file);
        symbol.function_line = number_of(scope, DW_AT_decl_line);
        if (symbol.line == symbol.function_line && is_fortran(&unit))
            symbol.line =
                fortran_call_line(&unit, address->offset - work->bias, symbol.file,
                                  symbol.function_line, symbol.level ? "" : address->call);
        record_write(work->out, &symbol_layout, &symbol);
        symbol.file = file_of(work, scope, DW_AT_call_file);
        symbol.line = number_of(scope, DW_AT_call_line);
    }
}

/* Nobody looks up a line of the C library. Where its debug information is installed, unpacking that
 * takes longer than all else in a short job's analysis. */
static bool is_c_library(const char *path)
{
    static const char *const starts[] = {"libc.so", "libm.so", "libpthread.so", "ld-linux"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(path_base(path), starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void describe_all(struct symbolizer *work, Dwfl_Module *module)
{
    elf_names_read(&work->names, module, &work->addresses);
    const bool wants_lines = !is_c_library(work->wanted->path);
    for (Dwarf_Die *unit = NULL;
         wants_lines && (unit = dwfl_module_nextcu(module, unit, &work->bias));)
        if (claim_addresses(work, unit))
            find_scopes(work, unit);
    ARRAY_EACH (struct address, address, &work->addresses) {
        describe(work, address);
        array_free(&address->scopes);
    }
    elf_names_free(&work->names);
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bits = NULL;
    GElf_Addr address;
    Elf *elf = dwfl_module_getelf(module, &address);
    int size = dwfl_module_build_id(module, &bits, &address);
    uint64_t stand_in;
    size_t count = 0;
    if (size <= 0 && elf_getphdrnum(elf, &count) == 0 && elf64_getphdr(elf)) {
        stand_in = layout_fingerprint(elf64_getphdr(elf), count * sizeof(Elf64_Phdr));
        bits = (const unsigned char *)&stand_in;
        size = sizeof stand_in;
    }
    struct buffer found = {0};
    for (int i = 0; i < size; i++)
        buffer_format(&found, "%02x", bits[i]);
    bool same = !*wanted || strcmp(buffer_text(&found), wanted) == 0;
    buffer_free(&found);
    return same;
}

static void give_up(struct symbolizer *work, const char *reason)
{
    const char *text = pool_format(&work->pool, "The functions of %s have no names: %s.",
                                   work->wanted->path, reason);
    record_write(work->out, &note_layout, &(struct note_record){text});
}

/* The kernel's own library has no file, and holds nothing but the clock functions. */
static void name_kernel_library(struct symbolizer *work)
{
    ARRAY_EACH (const struct address, address, &work->addresses)
        record_write(work->out, &symbol_layout,
                     &(struct symbol){.module = work->wanted->key,
                                      .offset = address->offset,
                                      .function = "[reading the clock]"});
}

Dwfl_Module *symbolizer_open(const char *path, Dwfl **session)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = *session ? dwfl_report_elf(*session, path, path, -1, 0, true) : NULL;
    return module && dwfl_report_end(*session, NULL, NULL) == 0 ? module : NULL;
}

void symbolize_module(const struct wanted_module *wanted, const struct array *offsets,
                      struct buffer *out)
{
    struct symbolizer work = {.wanted = wanted, .addresses = ARRAY_OF(struct address), .out = out};
    ARRAY_EACH (const struct wanted_symbol, place, offsets)
        array_push(&work.addresses,
                   &(struct address){place->offset, place->call, ARRAY_OF(Dwarf_Die)});

    Dwfl *session;
    Dwfl_Module *module = symbolizer_open(wanted->path, &session);
    if (strncmp(wanted->path, "linux-vdso", strlen("linux-vdso")) == 0)
        name_kernel_library(&work);
    else if (!module)
        give_up(&work, "the file cannot be read here");
    else if (!has_build_id(module, wanted->build_id))
        give_up(&work, "the file was rebuilt after the run");
    else
        describe_all(&work, module);
    dwfl_end(session);
    array_free(&work.addresses);
    pool_free(&work.pool);
}
