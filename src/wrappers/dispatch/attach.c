#include "wrappers/dispatch/attach.h"

#include <dlfcn.h>

#include "core/loader/loaded.h"
#include "core/process/state.h"
#include "util/adapters.h"
#include "util/launch.h"
#include "wrappers/dispatch/mpi_library.h"
#include "wrappers/dispatch/rebind.h"
#include "wrappers/dispatch/redirect.h"
#include "wrappers/openmp/attach.h"

/* No lock of ours may be held around dlopen, since a constructor that another thread runs under the
 * loader's lock may come here too. So threads may do the same work twice, and what they share is
 * changed under loaded_hold. */
struct attachment {
    const struct link_map *library, *adapter;
    const struct hooks *hooks;
    struct error failure;
};

static struct attachment current;
static uint64_t loads_seen;

static void copy_current(void *copy)
{
    *(struct attachment *)copy = current;
}

static int load_adapter(const struct mpi_library *library, struct attachment *made)
{
    const char *path = library->object->l_name;
    if (library->is_too_old)
        return error_set(&made->failure, "%s is older than MPI 3", path);
    SCOPED(adapters) adapters = adapters_read();
    const struct adapter *chosen = adapters_choose(&adapters, library->family, path);
    if (!chosen)
        return error_set(&made->failure,
                         "the program uses %s (%s), for which there is no adapter. " ADAPTER_ADVICE,
                         library->family, path);
    void *handle = dlopen(pool_format(&adapters.pool, "%s/" ADAPTER_LIBRARY, chosen->folder),
                          RTLD_NOW | RTLD_LOCAL);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &made->adapter) != 0 ||
        !(made->hooks = dlsym(handle, HOOKS_NAME)))
        return error_set(&made->failure, "%s", dlerror());
    return 0;
}

static void install(void *argument)
{
    struct attachment *made = argument;
    if (made->hooks && mpi_library_find().object == made->library) {
        struct patch patch = {0};
        if (!is_redirected(made->library, made->hooks))
            bind_adapter(&patch, made->adapter, made->library);
        loaded_name_adapter(made->adapter, made->library);
        redirect(&patch, made->adapter, made->library, made->hooks);
        hide_openings(&patch);
        patch_finish(&patch, &made->failure);
    }
    current = *made;
}

void attach(void)
{
    static THREAD_LOCAL bool is_inside;
    const uint64_t loads = loaded_count();
    if (is_inside || loads == PUBLISHED(loads_seen))
        return;
    SHIELD;
    is_inside = true;
    const struct mpi_library library = mpi_library_find();
    struct attachment made;
    loaded_hold(copy_current, &made);
    if (library.object && library.object != made.library) {
        made = (struct attachment){library.object};
        load_adapter(&library, &made);
    }
    if (library.object)
        loaded_hold_settled(install, &made);
    if ((library.object && made.hooks) || is_recording())
        openmp_attach();
    rebind_new_objects();
    PUBLISH(loads_seen, loads);
    is_inside = false;
}

bool attach_or_explain(void)
{
    struct attachment now;
    attach();
    loaded_hold(copy_current, &now);
    if (now.hooks && !error_is_set(&now.failure))
        return true;
    SHIELD;
    if (FIRST_TIME() && is_first_rank())
        complain("%s. Running unprofiled.",
                 now.library ? now.failure.text
                             : "the program's MPI_Init is not that of a shared MPI library");
    return false;
}
