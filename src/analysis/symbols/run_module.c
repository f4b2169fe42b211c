#include "analysis/symbols/run_module.h"

const struct module_file *run_module_file(struct run_module *module)
{
    if (!module->is_open)
        module_file_open(&module->file, &module->wanted);
    module->is_open = true;
    return module->file.failure ? NULL : &module->file;
}

struct machine_code *run_module_code(struct run_module *module)
{
    if (!run_module_file(module))
        return NULL;
    if (!module->has_code)
        machine_code_open(&module->code, &module->file);
    module->has_code = true;
    return &module->code;
}

void run_module_close(struct run_module *module)
{
    if (module->has_code)
        machine_code_close(&module->code);
    if (module->is_open)
        module_file_close(&module->file);
    module->is_open = module->has_code = false;
}
