#include "analysis/symbols/describer.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/symbols/outlined.h"
#include "util/files.h"
#include "util/text.h"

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
    holders_free(&describer->holders);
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

static void read_names(struct describer *describer)
{
    table_sort(&describer->places, by_first_word);
    elf_names_free(&describer->names);
    elf_names_read(&describer->names, describer->module->file.module, &describer->places.entries);
}

/* Also wants the places that will tell which functions hold the outlined ones. */
static void want_forks(struct describer *describer)
{
    SCOPED(array) forks = ARRAY_OF(uint64_t);
    TABLE_EACH (const struct place, place, &describer->places) {
        const char *symbol = elf_names_find(&describer->names, place->address);
        if (is_outlined(symbol) && !is_outlined_by_gcc(symbol))
            holders_search(&describer->holders, run_module_code(describer->module), place->address,
                           &forks);
    }
    ARRAY_EACH (const uint64_t, address, &forks)
        describer_want(describer, *address);
    if (forks.count)
        read_names(describer);
}

/* Nobody looks up a line of the C library. Where its debug information is installed, unpacking that
 * takes longer than all else in a short job's analysis. */
void describer_read(struct describer *describer)
{
    const struct module_file *file = &describer->module->file;
    read_names(describer);
    want_forks(describer);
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

void describer_each_unit(struct describer *describer,
                         void (*visit)(void *context, Dwarf *dwarf, Dwarf_Die *unit), void *context)
{
    const void *latest = NULL;
    TABLE_EACH (struct place, place, &describer->places) {
        if (place->unit.addr && place->unit.addr != latest) {
            latest = place->unit.addr;
            visit(context, describer->units.dwarf, &place->unit);
        }
    }
}

const char *describer_path(struct describer *describer, Dwarf_Die *unit, const char *file)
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
    return file ? describer_path(describer, &unit, file) : NULL;
}

static void read_row(struct describer *describer, Dwarf_Die *unit, Dwarf_Line *row,
                     const char **file, uint64_t *line)
{
    int number;
    if (row && dwarf_lineno(row, &number) == 0) {
        *file = describer_path(describer, unit, dwarf_linesrc(row, NULL, NULL));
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
    const char *region = outlined_symbol_within(scope);
    if (is_mangled(region))
        return readable_name(region, describer->pool);
    return is_mangled(plain) ? readable_name(plain, describer->pool) : plain;
}

/* gcc declares lambdas and outlined functions nowhere, but gives their entries the right line. */
static void read_definition(struct describer *describer, struct place *place, Dwarf_Die *scope,
                            const char **file, uint64_t *line)
{
    *file = file_of(describer, place, scope, DW_AT_decl_file);
    *line = entry_number(scope, DW_AT_decl_line);
    if (!*line && dwarf_tag(scope) == DW_TAG_subprogram)
        read_row(describer, &place->unit, opening_row(&place->unit, scope), file, line);
}

static void name_scope(struct describer *describer, struct place *place, Dwarf_Die *scope,
                       struct symbol *symbol)
{
    symbol->function = name_of(describer, scope, place->address);
    read_definition(describer, place, scope, &symbol->function_file, &symbol->function_line);
}

static void read_line(struct describer *describer, struct place *place, struct symbol *symbol)
{
    if (place->unit.addr)
        read_row(describer, &place->unit,
                 dwarf_getsrc_die(&place->unit, place->address - describer->units.bias),
                 &symbol->file, &symbol->line);
}

/* Takes the innermost of the first `left` scopes that is a function of the source, and the outlined
 * ones within it. NULL if there is none. */
static Dwarf_Die *take_scope(const struct place *place, size_t *left)
{
    while (*left) {
        Dwarf_Die *scope = array_at(&place->scopes, --*left);
        if (!entry_is_outlined(scope))
            return scope;
    }
    return NULL;
}

/* Where the outlined function around a place is handed to the runtime. NULL if that is unknown. A
 * loop's forks may all take their addresses ahead of it, so only the line tells them apart. */
static struct place *fork_of(struct describer *describer, struct place *place)
{
    const struct array *forks = holders_forks(
        &describer->holders, elf_names_extent(&describer->names, place->address).start);
    const uint64_t line =
        place->scopes.count ? entry_number(place->scopes.items, DW_AT_decl_line) : 0;
    struct place *fork = NULL;
    for (size_t i = 0; forks && i < forks->count; i++) {
        struct symbol there = {0};
        if ((fork = table_find(&describer->places, array_at(forks, i))))
            read_line(describer, fork, &there);
        if (line && there.line == line)
            break;
    }
    return fork;
}

/* For a place at which no scope, or none that is left, is a function of the source. */
static void name_outermost(struct describer *describer, struct place *place, struct symbol *symbol)
{
    for (int depth = 0; place && depth < MAX_NESTED_CONSTRUCTS; depth++) {
        const char *name = elf_names_find(&describer->names, place->address);
        *symbol = (struct symbol){.function = name_from_symbols(describer, place->address),
                                  .file = symbol->file,
                                  .line = symbol->line};
        size_t left = depth ? place->scopes.count : 0;
        Dwarf_Die *scope = take_scope(place, &left);
        Dwarf_Die holder;
        if (!scope && place->scopes.count && entry_holder(place->scopes.items, &holder))
            scope = &holder;
        if (scope)
            name_scope(describer, place, scope, symbol);
        /* Without debug information, a fork may lie in a function that the holder is inlined in. */
        if (scope || !is_outlined(name) || (!place->scopes.count && holder_in_symbol(name).length))
            return;
        place = fork_of(describer, place);
    }
}

/* The entry of an outlined function stands for its construct. */
static bool is_construct(const struct describer *describer, const struct place *place)
{
    return place->scopes.count && entry_is_outlined(place->scopes.items) &&
           elf_names_extent(&describer->names, place->address).start == place->address;
}

/* The calls that the compiler makes of a directive have its line, and are not in the source. */
static void mend_fortran_line(struct describer *describer, struct place *place, const char *callee,
                              struct symbol *symbol)
{
    struct machine_code *code = run_module_code(describer->module);
    struct fortran_call call = {&place->unit, place->address,
                                place->address - describer->units.bias, callee};
    struct transfer transfer;
    if (!*callee && machine_code_call(code, place->address, &transfer))
        call.callee = fortran_name(transfer.name, describer->pool);
    if (!text_starts_with(call.callee, "GOMP_"))
        symbol->line = fortran_true_line(&describer->fortran, code, call, symbol);
}

void describer_describe(struct describer *describer, uint64_t address, const char *callee,
                        struct array *symbols)
{
    struct place unwanted = {address};
    struct place *place = table_find(&describer->places, &address);
    place = place ? place : &unwanted;
    struct symbol symbol = {0};
    const bool at_construct = is_construct(describer, place);
    if (at_construct)
        read_definition(describer, place, place->scopes.items, &symbol.file, &symbol.line);
    else
        read_line(describer, place, &symbol);
    size_t left = at_construct ? 1 : place->scopes.count;
    do {
        Dwarf_Die *scope = take_scope(place, &left);
        if (scope)
            name_scope(describer, place, scope, &symbol);
        else
            name_outermost(describer, place, &symbol);
        if (symbol.line && !at_construct &&
            fortran_lines_apply(scope ? scope : place->scopes.items, symbol.file))
            mend_fortran_line(describer, place, callee, &symbol);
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
