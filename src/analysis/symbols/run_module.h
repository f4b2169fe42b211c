/* A module of the run, whose file is opened, and its code read, when they are first needed. */
#pragma once

#include "analysis/symbols/machine_code.h"

struct run_module {
    struct wanted_module wanted;
    struct module_file file;
    struct machine_code code;
};

/* Both fail if the file cannot be had. `module->file.failure` then says why. */
bool run_module_open(struct run_module *module);
struct machine_code *run_module_code(struct run_module *module);

/* It can be opened again. */
void run_module_close(struct run_module *module);
