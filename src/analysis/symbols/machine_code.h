/* Where the calls and jumps of a module lead. It needs no debug information. */
#pragma once

#include "analysis/symbols/elf_names.h"
#include "analysis/symbols/instructions.h"
#include "analysis/symbols/module_file.h"

struct machine_code {
    const struct module_file *file;
    const struct instruction_set *instructions; /* NULL if the code cannot be followed. */
    struct array sections;
    struct table slots;     /* The words that the loader fills with functions, by address. */
    struct table exports;   /* By the hash of the name. */
    struct array pointers;  /* const char *: the symbols whose addresses it takes as data. */
    bool looks_up_symbols;  /* It uses dlsym. */
    struct elf_names names; /* Read when they are first needed. */
};

void machine_code_open(struct machine_code *code, const struct module_file *file);
void machine_code_close(struct machine_code *code);

/* A call or a jump from one function to another. */
struct transfer {
    uint64_t code_address; /* Its last byte, as in the code address of a call site. */
    uint64_t target;       /* Zero if the loader finds the target, by name. */
    const char *name;      /* The target's symbol, or "". */
    bool is_to_cold_part;  /* The target is the same function's rarely run code. */
};

/* The call whose last byte this is. False if there is none, or it goes through a pointer. */
bool machine_code_call(struct machine_code *code, uint64_t code_address, struct transfer *call);

/* The symbol that the loader looks up for such a call, or NULL. It needs no symbol table. */
const char *machine_code_bound_callee(const struct machine_code *code, uint64_t code_address);

/* Appends the struct transfer of each jump that leaves the function which starts here. False if it
 * also jumps through a pointer. */
bool machine_code_exits(struct machine_code *code, uint64_t function, struct array *jumps);

/* The same for all the module's jumps to those functions of other modules that `is_wanted`. */
void machine_code_jumps_out(struct machine_code *code,
                            bool (*is_wanted)(const char *symbol, const char *context),
                            const char *context, struct array *jumps);

/* An instruction that calls a function of its own module, or takes its address. */
struct use {
    uint64_t function;     /* Its start. */
    uint64_t code_address; /* The instruction's last byte. */
};

/* Adds to a table the first use of each function whose symbol `is_wanted`. */
void machine_code_uses(struct machine_code *code, bool (*is_wanted)(const char *symbol),
                       struct table *uses);

/* Appends the code addresses of the calls of, and jumps to, functions that are wanted, from the end
 * of one instruction to the end of its function. */
void machine_code_calls_after(struct machine_code *code, uint64_t code_address,
                              bool (*is_wanted)(const char *symbol), struct array *calls);

/* The module's whole symbol table. */
const struct elf_names *machine_code_names(struct machine_code *code);

/* Whether a thread that is interrupted here is in a spin-wait instruction, or has just left one. */
bool machine_code_spins(const struct machine_code *code, uint64_t address);

/* The address of a function that the module exports, or zero. */
uint64_t machine_code_export(const struct machine_code *code, const char *name);
