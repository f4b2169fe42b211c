/* mpiprof-symbols: reads wanted modules and offsets on standard input, and writes their symbols. */

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/symbols/symbolizer.h"
#include "util/files.h"
#include "util/helper.h"
#include "util/memory.h"

/* For each file without debug information, libdw would load its network client, and the thirty
 * libraries behind that, only to find that it has no server. It loads nothing else. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
__attribute__((visibility("default"))) void *dlopen(const char *file, int mode)
{
    (void)file, (void)mode;
    return NULL;
}

static int answer(struct array *modules, struct run_module *module, const struct array *wanted)
{
    SCOPED(array) places = ARRAY_OF(struct wanted_symbol);
    SCOPED(buffer) out = {0};
    ARRAY_EACH (const struct wanted_symbol, symbol, wanted)
        if (symbol->module == module->wanted.key)
            array_push(&places, symbol);
    if (places.count)
        symbolize_module(modules, module, &places, &out);
    return memory_ran_out() ? -1 : write_fully(STDOUT_FILENO, out.data, out.size);
}

int main(void)
{
    if (isatty(STDIN_FILENO)) {
        complain("this is a helper of mpiprof, and not for use by hand.");
        return EXIT_FAILURE;
    }
    SCOPED(buffer) request = {0};
    SCOPED(array) wanted = ARRAY_OF(struct wanted_symbol);
    SCOPED(array) modules = ARRAY_OF(struct run_module);
    int status = read_to_end(STDIN_FILENO, &request);
    struct cursor in = cursor_over(&request);
    for (struct section section; section_next(&in, &section);) {
        struct wanted_symbol symbol;
        struct run_module module = {0};
        if (record_read(&section, &wanted_symbol_layout, &symbol, NULL))
            array_push(&wanted, &symbol);
        else if (record_read(&section, &wanted_module_layout, &module.wanted, NULL))
            array_push(&modules, &module);
    }
    for (size_t i = 0; status == 0 && i < modules.count; i++)
        status = answer(&modules, array_at(&modules, i), &wanted);
    return status == 0 ? helper_finish() : EXIT_FAILURE;
}
