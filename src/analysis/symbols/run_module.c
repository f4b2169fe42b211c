#include "analysis/symbols/run_module.h"

struct machine_code *run_module_code(struct run_module *module)
{
    if (!module->code.file && run_module_open(module))
        machine_code_open(&module->code, &module->file);
    return module->code.file ? &module->code : NULL;
}

bool run_module_open(struct run_module *module)
{
    return module->file.path ? !module->file.failure
                             : module_file_open(&module->file, &module->wanted);
}

void run_module_close(struct run_module *module)
{
    machine_code_close(&module->code);
    module_file_close(&module->file);
    *module = (struct run_module){module->wanted};
}
