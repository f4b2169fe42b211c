#include "core/record/papi.h"

#ifdef HAVE_PAPI

#include <dlfcn.h>
#include <locale.h>
#include <papi.h>
#include <pthread.h>

#include "core/loader/patch.h"
#include "util/common.h"
#include "util/files.h"

#define FUNCTIONS(EACH)                                                                            \
    EACH(PAPI_library_init)                                                                        \
    EACH(PAPI_thread_init)                                                                         \
    EACH(PAPI_unregister_thread)                                                                   \
    EACH(PAPI_create_eventset)                                                                     \
    EACH(PAPI_cleanup_eventset)                                                                    \
    EACH(PAPI_destroy_eventset)                                                                    \
    EACH(PAPI_add_named_event)                                                                     \
    EACH(PAPI_start)                                                                               \
    EACH(PAPI_stop)                                                                                \
    EACH(PAPI_read)                                                                                \
    EACH(PAPI_strerror)                                                                            \
    EACH(uselocale)

/* From a namespace of the loader that has a C library of its own. */
static struct {
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
    __typeof__(dlopen) *dlopen;
} own;

/* PAPI's other components open drivers, which must not be loaded twice. They also ask for
 * RTLD_GLOBAL, on which the loader crashes in such a namespace. This fails in the usual way. */
static void *open_nothing(const char *name, int flags)
{
    (void)name, (void)flags;
    return own.dlopen("/dev/null/mpiprof counts only the processor's events", RTLD_NOW);
}

static void *open_library(void)
{
    const int major = PAPI_VERSION_MAJOR(PAPI_VERSION);
    const int minor = PAPI_VERSION_MINOR(PAPI_VERSION);
    const struct path names[] = {path_format("%s/libpapi.so.%d.%d", PAPI_FOLDER, major, minor),
                                 path_format("%s/libpapi.so", PAPI_FOLDER),
                                 path_format("libpapi.so.%d.%d", major, minor)};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !handle; i++)
        handle = dlmopen(LM_ID_NEWLM, names[i].text, RTLD_NOW | RTLD_LOCAL);
    return handle;
}

static int check(int status, struct error *error)
{
    if (status >= 0)
        return status;
    const char *reason = own.PAPI_strerror(status);
    return error_set(error, "PAPI says \"%s\"", reason ? reason : "Failed");
}

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

int papi_load(struct error *error)
{
    static char *no_variables[1];
    void *handle = open_library();
    struct link_map *library = NULL;
    bool whole = handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0;
#define FIND(name) whole = whole && (own.name = dlsym(handle, #name));
    FUNCTIONS(FIND)
    if (!whole)
        return error_set(error, "%s", dlerror());
    struct patch patch = {0};
    if ((own.dlopen = dlsym(handle, "dlopen")))
        patch_import(&patch, library, "dlopen", open_nothing);
    if (patch_finish(&patch, error) < 0)
        return -1;

    int status = own.PAPI_library_init(PAPI_VER_CURRENT);
    if (status >= 0)
        status = status == PAPI_VER_CURRENT ? own.PAPI_thread_init(thread_id) : PAPI_EINVAL;
    /* Its C library points into the application's environment, which setenv may free. */
    char ***environment = dlsym(handle, "environ");
    if (environment)
        *environment = no_variables;
    dlerror();
    return check(status, error);
}

int papi_open(struct error *error)
{
    /* Its C library has not seen this thread start, and would crash in tolower. */
    own.uselocale(LC_GLOBAL_LOCALE);
    int set = PAPI_NULL;
    return check(own.PAPI_create_eventset(&set), error) < 0 ? -1 : set;
}

int papi_add(int set, const char *event, struct error *error)
{
    return check(own.PAPI_add_named_event(set, event), error);
}

int papi_start(int set, struct error *error)
{
    return check(own.PAPI_start(set), error);
}

void papi_close(int set)
{
    long long counts[MAX_COUNTERS];
    own.PAPI_stop(set, counts);
    own.PAPI_cleanup_eventset(set);
    own.PAPI_destroy_eventset(&set);
    own.PAPI_unregister_thread();
}

bool papi_read(int set, long long counts[MAX_COUNTERS])
{
    return own.PAPI_read(set, counts) == PAPI_OK;
}

#endif
