#include "core/loader/private.h"

#include <dlfcn.h>
#include <string.h>

#include "core/loader/loaded.h"
#include "core/loader/patch.h"
#include "util/installed.h"

struct binding_work {
    const char *folder;
    struct patch patch;
};

static bool is_private(const struct binding_work *work, const struct link_map *object)
{
    const size_t length = strlen(work->folder);
    return strncmp(object->l_name, work->folder, length) == 0 && object->l_name[length] == '/';
}

static void bind_reference(struct binding_work *work, const struct link_map *owner,
                           const struct reference *reference)
{
    const ElfW(Sym) *symbol = dynamic_symbol(owner, reference->name);
    LOADED_EACH (object)
        if (!symbol && is_private(work, object) &&
            (symbol = dynamic_symbol(object, reference->name)))
            owner = object;
    if (symbol && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        patch_word(&work->patch, reference->place,
                   owner->l_addr + symbol->st_value + reference->addend);
}

/* The loader has looked in the program first. RTLD_DEEPBIND would prevent that, but would also go
 * past the program's malloc. */
static void bind_among_themselves(void *context)
{
    LOADED_EACH (object)
        if (is_private(context, object))
            REFERENCE_EACH (reference, object)
                bind_reference(context, object, &reference);
}

void *private_open(const char *name, struct error *error)
{
    struct path folder;
    if (installed_file(IN_PARTS, "private", &folder, error) < 0)
        return NULL;
    void *handle = dlopen(path_format("%s/%s", folder.text, name).text, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        error_set(error, "%s", dlerror());
        return NULL;
    }
    struct binding_work work = {folder.text};
    loaded_hold_settled(bind_among_themselves, &work);
    return patch_finish(&work.patch, error) == 0 ? handle : NULL;
}
