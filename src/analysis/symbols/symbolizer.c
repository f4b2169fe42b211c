#include "analysis/symbols/symbolizer.h"

#include <string.h>

#include "analysis/symbols/describer.h"
#include "analysis/symbols/source_stamps.h"
#include "analysis/symbols/tail_calls.h"
#include "util/common.h"
#include "util/files.h"

struct symbolizer {
    struct run_module *module;
    struct table describers; /* By module, which is a describer's first word. */
    struct table stamps;     /* struct source_stamp */
    struct pool pool;
};

static struct describer *describer_of(struct symbolizer *work, struct run_module *module)
{
    struct describer *describer = table_get(&work->describers, &module);
    if (describer && !describer->pool)
        describer_init(describer, module, &work->pool);
    return describer;
}

static void want(struct symbolizer *work, struct hop hop)
{
    struct describer *describer = hop.module ? describer_of(work, hop.module) : NULL;
    if (describer)
        describer_want(describer, hop.code_address);
}

static void want_origin(struct symbolizer *work, const struct call_origin *origin)
{
    if (origin->kind == ORIGIN_CALLEE)
        want(work, origin->callee);
    if (origin->kind == ORIGIN_ROUTES)
        ARRAY_EACH (const struct route, route, &origin->routes)
            for (size_t i = 0; i < route->count; i++)
                want(work, route->hops[i]);
}

/* Appends the functions at the hop, which called those that are there already, or else `call`. */
static void describe(struct symbolizer *work, struct hop hop, const char *call,
                     struct array *symbols)
{
    struct describer *describer = describer_of(work, hop.module);
    const struct symbol *inner = array_last(symbols);
    const size_t first = symbols->count;
    if (describer)
        describer_describe(describer, hop.code_address, inner ? inner->function : call, symbols);
    for (size_t i = first; i < symbols->count && hop.module != work->module; i++)
        ((struct symbol *)array_at(symbols, i))->other_module = path_base(hop.module->wanted.path);
}

static bool is_same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* Counts the functions that both lists have, from the innermost or the outermost on. It ends with
 * the first in which they are at different lines, and that loses its line in `kept`. */
static size_t count_shared(struct array *kept, const struct array *other, bool from_outside,
                           size_t most)
{
    for (size_t i = 0; i < most; i++) {
        struct symbol *a = array_at(kept, from_outside ? kept->count - 1 - i : i);
        const struct symbol *b = array_at(other, from_outside ? other->count - 1 - i : i);
        if (!is_same_text(a->function, b->function) ||
            !is_same_text(a->function_file, b->function_file))
            return i;
        if (a->line != b->line || !is_same_text(a->file, b->file)) {
            a->line = 0;
            return i + 1;
        }
    }
    return most;
}

/* Leaves in `kept` only what holds whichever of two routes the call took. */
static void keep_shared(struct array *kept, const struct array *other)
{
    const size_t most = MIN(kept->count, other->count);
    const size_t inner = count_shared(kept, other, false, most);
    const size_t outer = count_shared(kept, other, true, most - inner);
    if (outer)
        memmove(array_at(kept, inner), array_at(kept, kept->count - outer),
                outer * kept->item_size);
    kept->count = inner + outer;
    if (outer && !inner)
        ((struct symbol *)kept->items)->line = 0;
}

static void describe_routes(struct symbolizer *work, const struct array *routes, const char *call,
                            struct array *symbols)
{
    SCOPED(array) other = ARRAY_OF(struct symbol);
    ARRAY_EACH (const struct route, route, routes) {
        const bool is_first = route == routes->items;
        other.count = 0;
        for (size_t i = route->count; i-- > 0;)
            describe(work, route->hops[i], call, is_first ? symbols : &other);
        if (!is_first)
            keep_shared(symbols, &other);
    }
}

/* The function itself, without what is inlined at its entry, and without a line. */
static void describe_callee(struct symbolizer *work, const struct call_origin *origin,
                            struct array *symbols)
{
    struct symbol callee = {.function = readable_name(origin->callee_symbol, &work->pool)};
    if (origin->callee.module)
        describe(work, origin->callee, "", symbols);
    if (symbols->count)
        callee = *(struct symbol *)array_last(symbols);
    callee.file = callee.function_file;
    callee.line = 0;
    symbols->count = 0;
    array_push(symbols, &callee);
}

static void answer(struct symbolizer *work, const struct wanted_symbol *place,
                   const struct call_origin *origin, struct buffer *out)
{
    SCOPED(array) symbols = ARRAY_OF(struct symbol);
    if (origin->kind == ORIGIN_ROUTES)
        describe_routes(work, &origin->routes, place->call, &symbols);
    else if (origin->kind == ORIGIN_CALLEE)
        describe_callee(work, origin, &symbols);
    const bool is_in_doubt = origin->kind != ORIGIN_SITE && !symbols.count;
    describe(work, (struct hop){work->module, place->offset}, place->call, &symbols);
    const struct machine_code *code = run_module_code(work->module);
    const char *callee =
        code && !*place->call ? machine_code_bound_callee(code, place->offset) : NULL;
    for (size_t level = 0; level < symbols.count; level++) {
        struct symbol *symbol = array_at(&symbols, level);
        symbol->spins = code && machine_code_spins(code, place->offset);
        symbol->callee = callee && !level ? readable_name(callee, &work->pool) : NULL;
        symbol->key = place->key;
        symbol->offset = place->offset;
        symbol->level = level;
        symbol->line = is_in_doubt && !level ? 0 : symbol->line;
        record_write(out, &symbol_layout, symbol);
        if (!symbol->other_module) {
            source_stamps_want(&work->stamps, work->module, symbol->file);
            source_stamps_want(&work->stamps, work->module, symbol->function_file);
        }
    }
}

static void answer_all(struct symbolizer *work, struct array *modules, const struct array *places,
                       struct buffer *out)
{
    SCOPED(array) origins = ARRAY_OF(struct call_origin);
    ARRAY_EACH (const struct wanted_symbol, place, places) {
        const struct hop site = {work->module, place->offset};
        struct call_origin origin = {ORIGIN_SITE};
        if (*place->call)
            origin = call_origin_of(modules, site, place->call);
        want(work, site);
        want_origin(work, &origin);
        array_push(&origins, &origin);
    }
    TABLE_EACH (struct describer, describer, &work->describers)
        describer_read(describer);
    for (size_t i = 0; i < origins.count && origins.count == places->count; i++)
        answer(work, array_at(places, i), array_at(&origins, i), out);
    ARRAY_EACH (struct call_origin, origin, &origins)
        array_free(&origin->routes);
}

static void note_flaw(struct symbolizer *work, const struct describer *describer,
                      struct buffer *out)
{
    const struct wanted_module *wanted = &describer->module->wanted;
    if (error_is_set(&describer->units.flaw))
        record_write(out, &module_note_layout,
                     &(struct module_note){wanted->key, false,
                                           pool_format(&work->pool, FLAW_FORMAT, wanted->path,
                                                       describer->units.flaw.text)});
}

/* The kernel's own library has no file, and holds nothing but the clock functions. */
static void name_kernel_library(const struct array *places, struct buffer *out)
{
    ARRAY_EACH (const struct wanted_symbol, place, places)
        record_write(
            out, &symbol_layout,
            &(struct symbol){place->key, place->offset, .function = "[reading the clock]"});
}

void symbolize_module(struct array *modules, struct run_module *module, const struct array *places,
                      struct buffer *out)
{
    struct symbolizer work = {module, TABLE_OF(struct describer, 1),
                              TABLE_OF(struct source_stamp, 1)};
    if (is_kernel_library(module->wanted.path))
        name_kernel_library(places, out);
    else if (run_module_open(module))
        answer_all(&work, modules, places, out);
    else
        record_write(
            out, &module_note_layout,
            &(struct module_note){module->wanted.key, true,
                                  pool_format(&work.pool, "The functions of %s have no names: %s.",
                                              module->wanted.path, module->file.failure)});
    TABLE_EACH (struct describer, describer, &work.describers) {
        note_flaw(&work, describer, out);
        if (describer->module == module)
            source_stamps_write(&work.stamps, describer, out);
        describer_free(describer);
    }
    table_free(&work.describers);
    table_free(&work.stamps);
    pool_free(&work.pool);
    ARRAY_EACH (struct run_module, each, modules)
        run_module_close(each);
}
