/* What passes between the analysis and its symbol helper, and is kept in a run's `symbols`. */
#pragma once

#include "analysis/engine/tags.h"
#include "trace/record.h"
#include "util/hash.h"

/* The key is module_key's. The first three texts are those of a struct module_record. */
struct wanted_module {
    uint64_t key;
    uint64_t reader; /* The worker that reads it. */
    const char *path, *build_id, *contents;
    const char *copy; /* Where the ranks may have put one. */
};
static const struct layout wanted_module_layout =
    LAYOUT(RECORD_WANTED_MODULE, struct wanted_module, path);

/* The key is the module's. For an MPI call it takes in the call's name too: a site that calls a
 * function which ends in one of two MPI calls stands for either. */
struct wanted_symbol {
    uint64_t key, offset;
    uint64_t module;
    const char *call; /* The MPI function that returns there, or "" for the code itself. */
};
static const struct layout wanted_symbol_layout =
    LAYOUT(RECORD_WANTED_SYMBOL, struct wanted_symbol, call);

/* One of the functions at an address. Level 0 is the innermost. It was inlined into level 1, or
 * called by it and then left by a jump, and so on. */
struct symbol {
    uint64_t key, offset, level;
    uint64_t line, function_line; /* Zero where unknown. */
    uint64_t spins; /* The address lies at or just after an instruction made for spin-waiting. */
    const char *function;
    const char *file;          /* With `line`: the place within the function. */
    const char *function_file; /* With `function_line`: where the function is defined. */
    const char *other_module;  /* The name of its module, if that is not the address's. */
    const char *callee;        /* The function that the loader looks up for a call there. */
};
static const struct layout symbol_layout = LAYOUT(RECORD_SYMBOL, struct symbol, function);

/* A warning about a module. */
struct module_note {
    uint64_t module;
    uint64_t is_unread; /* Otherwise its symbols lack something, and the note is kept with them. */
    const char *text;
};
static const struct layout module_note_layout =
    LAYOUT(RECORD_MODULE_NOTE, struct module_note, text);

/* Which version of a source file a module was built from. */
struct source_stamp {
    uint64_t key;
    int64_t built_ns; /* When the module's file was written, or zero. */
    const char *path;
    const char *md5; /* From the compiler, or of the file while it was no younger than that. */
};
static const struct layout source_stamp_layout =
    LAYOUT(RECORD_SOURCE_STAMP, struct source_stamp, path);

/* `module` is its file's name, without the folder. */
static inline uint64_t source_stamp_key(const char *module, const char *path)
{
    return hash_text(hash_text(0, module), path);
}
