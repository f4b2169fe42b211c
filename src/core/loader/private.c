#include "core/loader/private.h"

#include <dlfcn.h>
#include <string.h>

#include "core/loader/loaded.h"
#include "core/loader/patch.h"
#include "util/installed.h"

struct binding_work {
    const char *folder;
    struct patch patch;
    struct dynamic user;
};

static bool is_private(const struct binding_work *work, const struct link_map *object)
{
    const size_t length = strlen(work->folder);
    return strncmp(object->l_name, work->folder, length) == 0 && object->l_name[length] == '/';
}

static bool bind_to(struct binding_work *work, const struct reference *reference,
                    const struct dynamic *owner)
{
    const ElfW(Sym) *symbol = dynamic_symbol(owner, reference->name);
    if (symbol && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        patch_word(&work->patch, reference->place,
                   owner->bias + symbol->st_value + reference->addend);
    return symbol;
}

static void bind_reference(void *context, const struct reference *reference)
{
    struct binding_work *work = context;
    if (bind_to(work, reference, &work->user))
        return;
    LOADED_EACH (object) {
        const struct dynamic owner =
            is_private(work, object) ? dynamic_of(object) : (struct dynamic){0};
        if (bind_to(work, reference, &owner))
            return;
    }
}

/* The loader has looked in the program first. RTLD_DEEPBIND would prevent that, but would also go
 * past the program's malloc. */
static void bind_among_themselves(void *context)
{
    struct binding_work *work = context;
    LOADED_EACH (object) {
        if (!is_private(work, object))
            continue;
        work->user = dynamic_of(object);
        dynamic_visit_references(&work->user, bind_reference, work);
    }
}

void *private_open(const char *name, struct error *error)
{
    struct path folder;
    if (installed_part("private", &folder, error) < 0)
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
