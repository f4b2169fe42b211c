#include "wrappers/mpi/merge_loader.h"

#include <dlfcn.h>
#include <string.h>

#include "core/loader/private.h"
#include "util/stamp.h"

static const struct merge_module *load(struct error *error)
{
    void *library = private_open(MERGE_MODULE_FILE, error);
    const struct merge_module *module = library ? dlsym(library, MERGE_MODULE_NAME) : NULL;
    if (module && strcmp(module->stamp, INTERFACE_STAMP) == 0)
        return module;
    error_set(error, "another version of mpiprof was installed while the job ran");
    return NULL;
}

const struct merge_module *merge_module_load(struct exchange *exchange, struct error *error)
{
    static const struct merge_module *module;
    struct error failure = {0};
    module = module ? module : load(&failure);
    const uint64_t last_failed = exchange_max(exchange, module ? 0 : exchange->worker + 1);
    if (last_failed == exchange->worker + 1)
        *error = failure;
    return last_failed ? NULL : module;
}
