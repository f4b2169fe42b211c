#include "wrappers/merge_loader.h"

#include <dlfcn.h>
#include <string.h>

#include "core/loader/private.h"
#include "util/stamp.h"
#include "util/text.h"

#define MIN_LEFT_NS (10 * NS_PER_S)

int64_t merge_budget_ns(int64_t timeout_ns, int64_t left_ns)
{
    return left_ns >= MIN_LEFT_NS ? MAX(MIN(timeout_ns, left_ns / 4), 1) : 0;
}

const struct merge_module *merge_module_open(struct error *error)
{
    void *library = private_open(MERGE_MODULE_FILE, error);
    const struct merge_module *module = library ? dlsym(library, MERGE_MODULE_NAME) : NULL;
    if (module && strcmp(module->stamp, INTERFACE_STAMP) == 0)
        return module;
    error_set(error, "another version of mpiprof was installed while the job ran");
    return NULL;
}

void merge_leave_to_user(const char *shown_folder, const char *reason)
{
    SCOPED(buffer) word = {0};
    text_as_shell_word(shown_folder, &word);
    complain("%s%sthe run is recorded. For its summary: mpiprof merge %s", reason,
             *reason ? ", but " : "", buffer_text(&word));
}
