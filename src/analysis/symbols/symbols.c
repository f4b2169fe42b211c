#include "analysis/symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/engine/tags.h"
#include "analysis/model/mpe_id_totals.h"
#include "trace/module_identity.h"
#include "trace/results.h"
#include "util/hash.h"
#include "util/helper.h"
#include "util/timing.h"

/* In a code_address_of_call, this bit is set, and the call lies in the top of the offset. */
#define OF_CALL (UINT64_C(1) << 63)
#define CALL_SHIFT 36
#define CALL_BITS (CODE_ADDRESS_OFFSET_BITS - CALL_SHIFT)
#define CALL_MASK (((UINT64_C(1) << CALL_BITS) - 1) << CALL_SHIFT)

static const struct layout description_layout =
    LAYOUT(RECORD_DESCRIPTION, struct description, name);

void symbols_init(struct symbols *symbols)
{
    *symbols = (struct symbols){
        .known = TABLE_OF(struct symbol, 3),
        .modules = TABLE_OF(struct wanted_module, 1),
        .wanted = TABLE_OF(struct wanted_symbol, 2),
        .notes = TABLE_OF(struct module_note, 1),
        .stamps = TABLE_OF(struct source_stamp, 1),
        .numbering = TABLE_OF(struct description, 1),
    };
}

void symbols_free(struct symbols *symbols)
{
    table_free(&symbols->known);
    table_free(&symbols->modules);
    table_free(&symbols->wanted);
    table_free(&symbols->notes);
    table_free(&symbols->stamps);
    table_free(&symbols->numbering);
    pool_free(&symbols->pool);
}

/* Only a worker that ran a module is sure to see its file, since ranks may live in containers or
 * run programs from their own nodes. Among those, a hash spreads the modules. */
static void add_module(struct symbols *symbols, const struct wanted_module *module)
{
    const struct wanted_module *known = table_find(&symbols->modules, module);
    if (!known || hash_word(module->key, module->reader) < hash_word(known->key, known->reader))
        table_put(&symbols->modules, module);
}

/* A later merge may find the file changed, and must not forget what it was. */
static void add_stamp(struct symbols *symbols, const struct source_stamp *stamp)
{
    if (!table_find(&symbols->stamps, stamp))
        table_put(&symbols->stamps, stamp);
}

static void absorb(void *state, struct cursor in)
{
    struct symbols *symbols = state;
    union {
        struct symbol symbol;
        struct wanted_module module;
        struct wanted_symbol wanted;
        struct module_note note;
        struct source_stamp stamp;
        struct description description;
    } record;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &symbol_layout, &record, &symbols->pool))
            table_put(&symbols->known, &record);
        else if (record_read(&section, &wanted_module_layout, &record, &symbols->pool))
            add_module(symbols, &record.module);
        else if (record_read(&section, &wanted_symbol_layout, &record, &symbols->pool))
            table_put(&symbols->wanted, &record);
        else if (record_read(&section, &module_note_layout, &record, &symbols->pool) &&
                 !record.note.is_unread)
            table_put(&symbols->notes, &record);
        else if (record_read(&section, &source_stamp_layout, &record, &symbols->pool))
            add_stamp(symbols, &record.stamp);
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
    record_write_all(out, &module_note_layout, &symbols->notes.entries);
    record_write_all(out, &source_stamp_layout, &symbols->stamps.entries);
    record_write_all(out, &description_layout, &symbols->numbering.entries);
}

bool symbols_load(struct symbols *symbols, const struct run *run)
{
    SCOPED(buffer) stored = {0};
    bool loaded = run_load(run, RUN_SYMBOLS, &stored);
    if (loaded)
        absorb(symbols, cursor_over(&stored));
    return loaded;
}

int symbols_save(const struct symbols *symbols, const struct run *run, struct error *error)
{
    SCOPED(buffer) stored = {0};
    record_write_all(&stored, &symbol_layout, &symbols->known.entries);
    record_write_all(&stored, &module_note_layout, &symbols->notes.entries);
    record_write_all(&stored, &source_stamp_layout, &symbols->stamps.entries);
    record_write_all(&stored, &description_layout, &symbols->numbering.entries);
    return run_save(run, RUN_SYMBOLS, &stored, error);
}

uint64_t code_address_of_call(uint64_t site, uint64_t call)
{
    const bool has_room = code_address_module(site) && !(site & (OF_CALL | CALL_MASK));
    return has_room && !(call >> CALL_BITS) ? site | OF_CALL | call << CALL_SHIFT : site;
}

static bool is_of_call(uint64_t code_address)
{
    return code_address & OF_CALL && code_address_module(code_address) != MODULE_SCRIPT;
}

static uint64_t without_call(uint64_t code_address)
{
    return is_of_call(code_address) ? code_address & ~(OF_CALL | CALL_MASK) : code_address;
}

const struct module_record *module_of(const struct rank *rank, uint64_t code_address)
{
    return table_find(&rank->modules, &(uint64_t){code_address_module(without_call(code_address))});
}

static uint64_t key_with_call(uint64_t module, const char *call)
{
    return *call ? hash_text(module, call) : module;
}

static void want(struct symbols *symbols, const struct rank *rank, uint64_t code_address,
                 const char *call)
{
    const struct module_record *module = module_of(rank, code_address);
    if (!module)
        return;
    const uint64_t key = module_key(module);
    table_put(&symbols->wanted,
              &(struct wanted_symbol){key_with_call(key, call), code_address_offset(code_address),
                                      key, pool_keep(&symbols->pool, call)});
}

void symbols_want(struct symbols *symbols, const struct rank *rank)
{
    struct pool *pool = &symbols->pool;
    TABLE_EACH (const struct module_record, module, &rank->modules)
        table_put(&symbols->modules,
                  &(struct wanted_module){module_key(module), .path = pool_keep(pool, module->path),
                                          pool_keep(pool, module->build_id),
                                          pool_keep(pool, module->contents)});
    TABLE_EACH (const struct current_record, current, &rank->currents)
        want(symbols, rank, current->site, rank_call(rank, current->call)->name);
    TABLE_EACH (const struct frame_total, frame, &rank->code_addresses)
        want(symbols, rank, frame->code_address, "");
    TABLE_EACH (const struct site_total, site, &rank->sites)
        want(symbols, rank, site->site, rank_call(rank, site->call)->name);
    TABLE_EACH (const struct communicator_record, made, &rank->communicators)
        if (made->site)
            want(symbols, rank, made->site, rank_call(rank, made->site_call)->name);
    TABLE_EACH (const struct description, own, &rank->mpe_ids.own)
        descriptions_add(&symbols->numbering,
                         (struct description){own->number, own->kind, 0,
                                              pool_keep(&symbols->pool, own->name),
                                              pool_keep(&symbols->pool, own->other_name)});
}

/* Sends what each worker has in `own` up the tree and down again, into `all`, which may be the
 * same. */
static void share(struct symbols *own, struct symbols *all, struct worker *worker)
{
    SCOPED(buffer) bytes = {0};
    exchange_reduce(worker->exchange, &(struct reduction){absorb, pack}, own);
    if (worker_is_root(worker))
        pack(own, &bytes);
    exchange_broadcast(worker->exchange, &bytes);
    if (!worker_is_root(worker) || all != own)
        absorb(all, cursor_over(&bytes));
}

static bool is_known(const struct symbols *symbols, const struct wanted_symbol *wanted)
{
    return table_find(&symbols->known, (uint64_t[]){wanted->key, wanted->offset, 0});
}

static void write_request(const struct symbols *symbols, const struct worker *worker,
                          struct buffer *request)
{
    TABLE_EACH (const struct wanted_symbol, wanted, &symbols->wanted) {
        const struct wanted_module *module = table_find(&symbols->modules, &wanted->module);
        if (module && module->reader == worker->exchange->worker && !is_known(symbols, wanted))
            record_write(request, &wanted_symbol_layout, wanted);
    }
    TABLE_EACH (const struct wanted_module, module, &symbols->modules) {
        const struct path copy = module_copy_path(worker->run, module->key);
        struct wanted_module with_copy = *module;
        with_copy.copy = copy.text;
        if (request->size)
            record_write(request, &wanted_module_layout, &with_copy);
    }
}

/* Stored symbols may name all of a module's code, and only lack the origins of its calls. */
static bool lacks_names(const struct symbols *symbols, uint64_t module)
{
    TABLE_EACH (const struct wanted_symbol, wanted, &symbols->wanted)
        if (wanted->key == module && !is_known(symbols, wanted))
            return true;
    return false;
}

static void ask_helper(const struct symbols *symbols, struct symbols *found,
                       const struct buffer *request, const struct worker *worker,
                       struct warnings *warnings)
{
    SCOPED(buffer) answer = {0};
    struct error error = {0};
    int64_t halfway_ns = monotonic_ns() / 2 + worker->deadline_ns / 2;
    if (helper_ask("mpiprof-symbols", request, halfway_ns, &answer, &error) < 0)
        warn(warnings, WHOLE_JOB, "Some functions have no names: %s%s.", error.text,
             monotonic_ns() >= halfway_ns ? "; `mpiprof merge` has no limit" : "");
    absorb(found, cursor_over(&answer));
    struct cursor in = cursor_over(&answer);
    struct module_note note;
    for (struct section section; section_next(&in, &section);)
        if (record_read(&section, &module_note_layout, &note, NULL) && note.is_unread &&
            lacks_names(symbols, note.module))
            warn(warnings, WHOLE_JOB, "%s", note.text);
}

void symbols_resolve(struct symbols *symbols, struct worker *worker, struct warnings *warnings)
{
    TABLE_EACH (struct wanted_module, module, &symbols->modules)
        module->reader = worker->exchange->worker;
    if (worker_is_root(worker))
        symbols_load(symbols, worker->run);
    share(symbols, symbols, worker);
    SCOPED(buffer) bytes = {0};
    SCOPED(symbols) found;
    symbols_init(&found);
    write_request(symbols, worker, &bytes);
    if (bytes.size)
        ask_helper(symbols, &found, &bytes, worker, warnings);
    share(&found, symbols, worker);
    TABLE_EACH (const struct module_note, note, &symbols->notes)
        if (worker_is_root(worker))
            warn(warnings, WHOLE_JOB, "%s", note->text);
    table_free(&symbols->wanted);
}

void symbols_find_strays(struct symbols *symbols, struct worker *worker)
{
    if (!symbols->numbering.entries.count)
        return;
    TABLE_EACH (struct description, stored, &symbols->numbering)
        stored->strays = 0;
    SCOPED(symbols) found;
    symbols_init(&found);
    for (uint32_t number = worker->first_rank; number < worker->end_rank; number++) {
        SCOPED(rank) rank;
        if (rank_load_totals(&rank, worker->run, number, &(struct error){0}) == 0)
            mpe_ids_add_strays(&found.numbering, &rank, worker->run);
    }
    share(&found, symbols, worker);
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
        .key = module ? module_key(module) : 0,
        .offset = code_address_offset(without_call(code_address)),
        .level = level,
        .function = "[unknown code]",
        .file = "",
        .function_file = "",
        .other_module = "",
        .callee = "",
    };
    if (is_of_call(code_address)) {
        const char *call = rank_call(rank, (code_address & CALL_MASK) >> CALL_SHIFT)->name;
        const struct wanted_symbol of_call = {key_with_call(symbol->key, call), symbol->offset};
        symbol->key = is_known(symbols, &of_call) ? of_call.key : symbol->key;
    }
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

bool symbol_is_stripped(const struct symbols *symbols, const struct symbol *symbol)
{
    return strstr(symbol->function, "+0x") && table_find(&symbols->known, symbol);
}
