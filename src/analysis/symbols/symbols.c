#include "analysis/symbols/symbols.h"

#include <inttypes.h>

#include "analysis/engine/tags.h"
#include "trace/results.h"
#include "util/hash.h"
#include "util/helper.h"
#include "util/timing.h"

static const struct layout description_layout =
    LAYOUT(RECORD_DESCRIPTION, struct description, name);

void symbols_init(struct symbols *symbols)
{
    *symbols = (struct symbols){
        .known = TABLE_OF(struct symbol, 3),
        .modules = TABLE_OF(struct wanted_module, 1),
        .wanted = TABLE_OF(struct wanted_symbol, 2),
        .numbering = TABLE_OF(struct description, 1),
    };
}

void symbols_free(struct symbols *symbols)
{
    table_free(&symbols->known);
    table_free(&symbols->modules);
    table_free(&symbols->wanted);
    table_free(&symbols->numbering);
    pool_free(&symbols->pool);
}

static void add_wanted(struct symbols *symbols, const struct wanted_symbol *wanted)
{
    if (*wanted->call || !table_find(&symbols->wanted, wanted))
        table_put(&symbols->wanted, wanted);
}

static void absorb(void *state, struct cursor in)
{
    struct symbols *symbols = state;
    union {
        struct symbol symbol;
        struct wanted_module module;
        struct wanted_symbol wanted;
        struct description description;
    } record;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &symbol_layout, &record, &symbols->pool))
            table_put(&symbols->known, &record);
        else if (record_read(&section, &wanted_module_layout, &record, &symbols->pool))
            table_put(&symbols->modules, &record);
        else if (record_read(&section, &wanted_symbol_layout, &record, &symbols->pool))
            add_wanted(symbols, &record.wanted);
        else if (record_read(&section, &description_layout, &record, &symbols->pool))
            descriptions_add(&symbols->numbering, record.description);
    }
}

static void pack(void *state, struct buffer *out)
{
    const struct symbols *symbols = state;
    record_write_all(out, &symbol_layout, &symbols->known.entries);
    record_write_all(out, &wanted_module_layout, &symbols->modules.entries);
    record_write_all(out, &wanted_symbol_layout, &symbols->wanted.entries);
    record_write_all(out, &description_layout, &symbols->numbering.entries);
}

bool symbols_load(struct symbols *symbols, const struct run *run)
{
    struct buffer stored = {0};
    bool loaded = run_load(run, RUN_SYMBOLS, &stored);
    if (loaded)
        absorb(symbols, cursor_over(&stored));
    buffer_free(&stored);
    return loaded;
}

int symbols_save(const struct symbols *symbols, const struct run *run, struct error *error)
{
    struct buffer stored = {0};
    record_write_all(&stored, &symbol_layout, &symbols->known.entries);
    record_write_all(&stored, &description_layout, &symbols->numbering.entries);
    int status = run_save(run, RUN_SYMBOLS, &stored, error);
    buffer_free(&stored);
    return status;
}

static const struct module_record *module_of(const struct rank *rank, uint64_t code_address)
{
    return table_find(&rank->modules, &(uint64_t){code_address_module(code_address)});
}

static uint64_t key_of(const struct module_record *module)
{
    return hash_text(hash_text(0, module->path), module->build_id);
}

static void want(struct symbols *symbols, const struct rank *rank, uint64_t code_address,
                 const char *call)
{
    const struct module_record *module = module_of(rank, code_address);
    if (!module)
        return;
    struct wanted_symbol wanted = {key_of(module), code_address_offset(code_address),
                                   pool_keep(&symbols->pool, call)};
    add_wanted(symbols, &wanted);
    if (!table_find(&symbols->modules, &wanted.module))
        table_put(&symbols->modules,
                  &(struct wanted_module){wanted.module, pool_keep(&symbols->pool, module->path),
                                          pool_keep(&symbols->pool, module->build_id)});
}

void symbols_want(struct symbols *symbols, const struct rank *rank)
{
    TABLE_EACH (const struct frame_total, frame, &rank->code_addresses)
        want(symbols, rank, frame->code_address, "");
    TABLE_EACH (const struct site_total, site, &rank->sites)
        want(symbols, rank, site->site, rank_call(rank, site->call)->name);
    TABLE_EACH (const struct description, own, &rank->numbers.own)
        descriptions_add(&symbols->numbering,
                         (struct description){own->number, own->kind, 0,
                                              pool_keep(&symbols->pool, own->name),
                                              pool_keep(&symbols->pool, own->other_name)});
}

/* Sends the workers' symbols up the tree and down again. */
static void share(struct symbols *symbols, struct worker *worker, bool with_stored)
{
    exchange_reduce(worker->exchange, &(struct reduction){absorb, pack}, symbols);
    struct buffer all = {0};
    if (worker_is_root(worker)) {
        if (with_stored)
            symbols_load(symbols, worker->run);
        pack(symbols, &all);
    }
    exchange_broadcast(worker->exchange, &all);
    if (!worker_is_root(worker))
        absorb(symbols, cursor_over(&all));
    buffer_free(&all);
}

static void write_question(const struct symbols *symbols, const struct exchange *exchange,
                           struct buffer *question)
{
    TABLE_EACH (const struct wanted_symbol, wanted, &symbols->wanted)
        if (wanted->module % exchange->workers == exchange->worker &&
            !table_find(&symbols->known, (uint64_t[]){wanted->module, wanted->offset, 0}))
            record_write(question, &wanted_symbol_layout, wanted);
    if (question->size)
        record_write_all(question, &wanted_module_layout, &symbols->modules.entries);
}

static void ask_helper(struct symbols *found, const struct buffer *question,
                       const struct worker *worker, struct warnings *warnings)
{
    struct buffer answer = {0};
    struct error error = {0};
    int64_t halfway_ns = monotonic_ns() / 2 + worker->deadline_ns / 2;
    if (helper_ask("mpiprof-symbols", question, halfway_ns, &answer, &error) < 0)
        warn(warnings, WHOLE_JOB, "Some functions have no names: %s%s.", error.text,
             monotonic_ns() >= halfway_ns ? "; `mpiprof merge` has no limit" : "");
    absorb(found, cursor_over(&answer));
    struct cursor in = cursor_over(&answer);
    struct note_record note;
    for (struct section section; section_next(&in, &section);)
        if (record_read(&section, &note_layout, &note, NULL))
            warn(warnings, WHOLE_JOB, "%s", note.text);
    buffer_free(&answer);
}

/* Frees `found`. */
static void adopt(struct symbols *symbols, struct symbols *found)
{
    struct buffer bytes = {0};
    pack(found, &bytes);
    absorb(symbols, cursor_over(&bytes));
    buffer_free(&bytes);
    symbols_free(found);
}

void symbols_resolve(struct symbols *symbols, struct worker *worker, struct warnings *warnings)
{
    share(symbols, worker, true);
    struct buffer bytes = {0};
    struct symbols found;
    symbols_init(&found);
    write_question(symbols, worker->exchange, &bytes);
    if (bytes.size)
        ask_helper(&found, &bytes, worker, warnings);
    share(&found, worker, false);
    adopt(symbols, &found);
    buffer_free(&bytes);
    table_free(&symbols->wanted);
}

void symbols_find_strays(struct symbols *symbols, struct worker *worker)
{
    if (!symbols->numbering.entries.count)
        return;
    TABLE_EACH (struct description, stored, &symbols->numbering)
        stored->strays = 0;
    struct symbols found;
    symbols_init(&found);
    for (uint32_t number = worker->first_rank; number < worker->end_rank; number++)
        numbers_add_strays(&found.numbering, worker->run, number);
    share(&found, worker, false);
    adopt(symbols, &found);
}

const char *module_name(const struct rank *rank, uint64_t code_address)
{
    const struct module_record *module = module_of(rank, code_address);
    if (code_address_module(code_address) == MODULE_SCRIPT)
        return "python";
    return module ? path_base(module->path) : "";
}

bool symbols_find(struct symbols *symbols, const struct rank *rank, uint64_t code_address,
                  uint64_t level, struct symbol *symbol)
{
    const struct module_record *module = module_of(rank, code_address);
    *symbol = (struct symbol){
        .module = module ? key_of(module) : 0,
        .offset = code_address_offset(code_address),
        .level = level,
        .function = "[unknown code]",
        .file = "",
        .function_file = "",
    };
    const struct script_record *script = table_find(&rank->scripts, &code_address);
    const struct symbol *known = table_find(&symbols->known, symbol);
    if (script) {
        symbol->function = script->function;
        symbol->file = symbol->function_file = script->file;
        symbol->line = script->line;
        symbol->function_line = script->function_line;
    } else if (known) {
        *symbol = *known;
    } else if (module && level == 0) {
        symbol->function =
            pool_format(&symbols->pool, "%s+0x%" PRIx64, path_base(module->path), symbol->offset);
    }
    return known || level == 0;
}
