/* The names, files and lines of the code addresses in a run. */
#pragma once

#include "analysis/engine/warnings.h"
#include "analysis/engine/worker.h"
#include "analysis/model/rank.h"
#include "analysis/symbols/symbol_records.h"

struct symbols {
    struct table known;     /* struct symbol */
    struct table modules;   /* struct wanted_module */
    struct table wanted;    /* struct wanted_symbol */
    struct table notes;     /* struct module_note, about what the known ones lack */
    struct table stamps;    /* struct source_stamp */
    struct table numbering; /* struct description, from all ranks */
    struct pool pool;
};

void symbols_init(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* Adds those that an earlier merge stored, which outlive the binaries. False if none did. */
bool symbols_load(struct symbols *symbols, const struct run *run);
int symbols_save(const struct symbols *symbols, const struct run *run, struct error *error);

/* Notes the code addresses of a rank that was loaded with its totals. */
void symbols_want(struct symbols *symbols, const struct rank *rank);

/* Collective. Each module is read by one worker, one of whose ranks loaded it, and every worker
 * learns all. */
void symbols_resolve(struct symbols *symbols, struct worker *worker, struct warnings *warnings);

/* Collective, once the worker's run has the numbering. Adds to that which pairs of MPE ids do not
 * nest within one thread. */
void symbols_find_strays(struct symbols *symbols, struct worker *worker);

/* A code address that stands for one MPI call that was recorded at a site. It is described by where
 * that call was made, which is another function if that one ended in it. Never stored. */
uint64_t code_address_of_call(uint64_t site, uint64_t call);

/* Describes one of a rank's code addresses. Level 0 always exists: unknown code gets its module and
 * offset for a name. False beyond the outermost function. */
bool symbols_find(struct symbols *symbols, const struct rank *rank, uint64_t code_address,
                  uint64_t level, struct symbol *symbol);

/* Whether its file was read, and has no name for it. */
bool symbol_is_stripped(const struct symbols *symbols, const struct symbol *symbol);

/* NULL for a script, and for code that no file holds. */
const struct module_record *module_of(const struct rank *rank, uint64_t code_address);

/* The file name of a code address's module, without its folder. Valid while the rank is. */
const char *module_name(const struct rank *rank, uint64_t code_address);
