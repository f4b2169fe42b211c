#include "analysis/symbols/describer.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "util/files.h"

struct place {
    uint64_t address;
    Dwarf_Die unit;      /* Zeros if it has no lines. */
    struct array scopes; /* Dwarf_Die: the function, then what is inlined into it, and so on. */
};

void describer_init(struct describer *describer, struct run_module *module, struct pool *pool)
{
    *describer = (struct describer){module, pool, TABLE_OF(struct place, 1)};
}

void describer_free(struct describer *describer)
{
    TABLE_EACH (struct place, place, &describer->places)
        array_free(&place->scopes);
    table_free(&describer->places);
    elf_names_free(&describer->names);
    fortran_lines_free(&describer->fortran);
}

void describer_want(struct describer *describer, uint64_t address)
{
    table_put(&describer->places, &(struct place){address, .scopes = ARRAY_OF(Dwarf_Die)});
}

/* A unit or a function claims the wanted places in its code. False if it holds none. */
static bool claim_places(struct describer *describer, Dwarf_Die *entry, bool is_unit)
{
    const struct array *places = &describer->places.entries;
    const Dwarf_Addr bias = describer->units.bias;
    bool any = false;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* The linker leaves the code that it discarded at address zero. */
        size_t first = array_count_up_to(places, start + bias - 1);
        size_t last = start ? array_count_up_to(places, end + bias - 1) : first;
        any |= first < last;
        for (size_t i = first; i < last; i++) {
            struct place *place = array_at(places, i);
            if (dwarf_tag(entry) == DW_TAG_subprogram)
                place->scopes.count = 0;
            if (is_unit)
                place->unit = *entry;
            else
                array_push(&place->scopes, entry);
        }
    }
    return any;
}

static void visit_entry(void *describer, Dwarf_Die *entry)
{
    const int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
        claim_places(describer, entry, false);
}

/* Nobody looks up a line of the C library. Where its debug information is installed, unpacking that
 * takes longer than all else in a short job's analysis. */
void describer_read(struct describer *describer)
{
    const struct module_file *file = &describer->module->file;
    table_sort(&describer->places, by_first_word);
    elf_names_read(&describer->names, file->module, &describer->places.entries);
    if (is_c_library(file->path))
        return;
    debug_units_open(&describer->units, file);
    for (Dwarf_Die unit; debug_units_next(&describer->units, &unit);) {
        if (!claim_places(describer, &unit, true))
            continue;
        Dwarf_Die tree;
        debug_units_tree(&describer->units, &tree);
        entry_visit_all(&tree, visit_entry, describer);
    }
}

static const char *whole_path(struct describer *describer, Dwarf_Die *unit, const char *file)
{
    const char *folder = entry_text(unit, DW_AT_comp_dir);
    if (!file || *file == '/' || !folder || *folder != '/')
        return file;
    return pool_format(describer->pool, "%s/%s", folder, file);
}

static const char *file_of(struct describer *describer, const struct place *place, Dwarf_Die *entry,
                           unsigned name)
{
    Dwarf_Die unit = place->unit;
    const char *file = entry_file(entry, name, &unit);
    return file ? whole_path(describer, &unit, file) : NULL;
}

static void read_row(struct describer *describer, Dwarf_Die *unit, Dwarf_Line *row,
                     const char **file, uint64_t *line)
{
    int number;
    if (row && dwarf_lineno(row, &number) == 0) {
        *file = whole_path(describer, unit, dwarf_linesrc(row, NULL, NULL));
        *line = (uint64_t)number;
    }
}

/* The first of the rows at a function's entry. Those of its first statements may follow. */
static Dwarf_Line *opening_row(Dwarf_Die *unit, Dwarf_Die *function)
{
    Dwarf_Addr entry;
    Dwarf_Addr unused;
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_ranges(function, 0, &unused, &entry, &unused) <= 0 ||
        dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    Dwarf_Addr address;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (dwarf_lineaddr(dwarf_onesrcline(rows, middle), &address) == 0 && address < entry)
            low = middle + 1;
        else
            high = middle;
    }
    /* The function before it may end there with a row of its own, and the end of its sequence. */
    Dwarf_Line *first = NULL;
    for (Dwarf_Line *row; low < count && (row = dwarf_onesrcline(rows, low++)) &&
                          dwarf_lineaddr(row, &address) == 0 && address == entry;) {
        bool ends = false;
        bool is_statement = false;
        dwarf_lineendsequence(row, &ends);
        dwarf_linebeginstatement(row, &is_statement);
        if (!first && !ends && is_statement)
            first = row;
    }
    return first;
}

static bool is_mangled(const char *name)
{
    return name && strncmp(name, "_Z", 2) == 0;
}

static const char *name_from_symbols(struct describer *describer, uint64_t address)
{
    const char *symbol = elf_names_find(&describer->names, address);
    if (symbol)
        return readable_name(symbol, describer->pool);
    return pool_format(describer->pool, "%s+0x%" PRIx64, path_base(describer->module->file.path),
                       elf_names_extent(&describer->names, address).start);
}

/* A mangled name has the class and the parameters, which the plain one lacks. */
static const char *name_of(struct describer *describer, Dwarf_Die *scope, uint64_t address)
{
    const char *linkage = entry_text(scope, DW_AT_linkage_name);
    const char *plain = entry_text(scope, DW_AT_name);
    if (is_mangled(linkage))
        return readable_name(linkage, describer->pool);
    if (!plain || (dwarf_tag(scope) == DW_TAG_subprogram &&
                   is_mangled(elf_names_find(&describer->names, address))))
        return name_from_symbols(describer, address);
    return is_mangled(plain) ? readable_name(plain, describer->pool) : plain;
}

/* gcc declares the function that it makes of an OpenMP region nowhere, but gives its entry the line
 * of the directive. */
static void name_scope(struct describer *describer, struct place *place, Dwarf_Die *scope,
                       struct symbol *symbol)
{
    symbol->function = name_of(describer, scope, place->address);
    symbol->function_file = file_of(describer, place, scope, DW_AT_decl_file);
    symbol->function_line = entry_number(scope, DW_AT_decl_line);
    if (!symbol->function_line && dwarf_tag(scope) == DW_TAG_subprogram)
        read_row(describer, &place->unit, opening_row(&place->unit, scope), &symbol->function_file,
                 &symbol->function_line);
}

void describer_describe(struct describer *describer, uint64_t address, const char *callee,
                        struct array *symbols)
{
    struct place *place = table_find(&describer->places, &address);
    const Dwarf_Addr inner_address = address - describer->units.bias;
    struct symbol symbol = {.function = name_from_symbols(describer, address)};
    if (place && place->unit.addr)
        read_row(describer, &place->unit, dwarf_getsrc_die(&place->unit, inner_address),
                 &symbol.file, &symbol.line);
    size_t left = place ? place->scopes.count : 0;
    do {
        Dwarf_Die *scope = left ? array_at(&place->scopes, --left) : NULL;
        if (scope)
            name_scope(describer, place, scope, &symbol);
        if (symbol.line && fortran_lines_apply(scope, symbol.file)) {
            struct machine_code *code = run_module_code(describer->module);
            struct fortran_call call = {&place->unit, address, inner_address, callee};
            struct transfer transfer;
            if (!*callee && machine_code_call(code, address, &transfer))
                call.callee = fortran_name(transfer.name, describer->pool);
            symbol.line = fortran_true_line(&describer->fortran, code, call, &symbol);
        }
        array_push(symbols, &symbol);
        if (scope) {
            callee = symbol.function;
            symbol.file = file_of(describer, place, scope, DW_AT_call_file);
            symbol.line = entry_number(scope, DW_AT_call_line);
        }
    } while (left);
    if (describer->fortran.lacking)
        error_set(&describer->units.flaw,
                  "%s is missing or has changed, and without it the lines that gfortran gives to "
                  "calls cannot be trusted",
                  describer->fortran.lacking);
}
