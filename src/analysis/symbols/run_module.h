/* A module of the run, whose file is opened, and its code read, when they are first needed. */
#pragma once

#include "analysis/symbols/machine_code.h"

struct run_module {
    struct wanted_module wanted;
    bool is_open, has_code;
    struct module_file file;
    struct machine_code code;
};

/* Both give NULL if the file cannot be had. `module->file.failure` then says why. */
const struct module_file *run_module_file(struct run_module *module);
struct machine_code *run_module_code(struct run_module *module);

/* It can be opened again. */
void run_module_close(struct run_module *module);
