#include "util/installed.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/folders.h"

static struct path own_folder;
static bool is_library;

/* At load time, because a relative LD_PRELOAD means something else after a chdir. */
__attribute__((constructor)) static void find_own_folder(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(&own_folder, &info, (void **)&object, RTLD_DL_LINKMAP) || !object)
        return;
    is_library = *object->l_name;
    if (!realpath(is_library ? object->l_name : "/proc/self/exe", own_folder.text))
        own_folder.text[0] = '\0';
    char *slash = strrchr(own_folder.text, '/');
    if (slash)
        *slash = '\0';
}

/* The folder is resolved, but the file keeps its name, even if it is a link. */
static bool find_in(const char *start, const char *way, const char *name, struct path *path)
{
    char folder[PATH_MAX];
    if (!realpath(path_format("%s/%s", start, way).text, folder))
        return false;
    *path = path_format("%s/%s", folder, name);
    return access(path->text, F_OK) == 0;
}

/* Looks in the prefix that this code is in now, then around it as in a build tree, and then in the
 * prefix that was configured. `nearby` ends with NULL. */
static int find(const char *name, const char *in_prefix, const char *const *nearby,
                struct path *path, struct error *error)
{
    if (*own_folder.text) {
        const char *up = (const char *[]){PREFIX_FROM_BIN, PREFIX_FROM_LIB}[is_library];
        if (find_in(own_folder.text, path_format("%s/%s", up, in_prefix).text, name, path))
            return 0;
        for (; *nearby; nearby++)
            if (find_in(own_folder.text, *nearby, name, path))
                return 0;
    }
    if (find_in(PREFIX, in_prefix, name, path))
        return 0;
    return error_set(error,
                     "cannot find %s/%s in the prefix of %s; install mpiprof again, and move a "
                     "prefix only as a whole",
                     in_prefix, name, own_folder.text);
}

int installed_library(struct path *path, struct error *error)
{
#ifdef HAVE_MPI
    return find("libmpiprof.so", LIB_IN_PREFIX, (const char *[]){".libs", NULL}, path, error);
#else
    (void)path;
    return error_set(error, "this mpiprof was built without MPI, so it reads runs but cannot "
                            "record them; to record, build one with MPI");
#endif
}

int installed_python_module(struct path *path, struct error *error)
{
    static const char *const nearby[] = {"../src/bindings", "src/bindings", NULL};
    return find("mpiprof.py", PYTHON_IN_PREFIX, nearby, path, error);
}

int installed_helper(const char *name, struct path *path, struct error *error)
{
    return find(name, HELPERS_IN_PREFIX, (const char *[]){".", "..", NULL}, path, error);
}

int installed_mpi_helper(const char *name, struct path *path, struct error *error)
{
#ifdef HAVE_MPI
    return installed_helper(name, path, error);
#else
    (void)name, (void)path;
    return error_set(error, "this mpiprof was built without MPI, so its ranks cannot work "
                            "together; run it without a launcher");
#endif
}
