#include "util/installed.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"

static struct path own_folder;

/* At load time, because a relative LD_PRELOAD means something else after a chdir. */
__attribute__((constructor)) static void find_own_folder(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(&own_folder, &info, (void **)&object, RTLD_DL_LINKMAP) || !object ||
        !realpath(*object->l_name ? object->l_name : "/proc/self/exe", own_folder.text))
        own_folder.text[0] = '\0';
    char *slash = strrchr(own_folder.text, '/');
    if (slash)
        *slash = '\0';
}

static int find(const char *name, const char *const *nearby, size_t count, const char *configured,
                struct path *path, struct error *error)
{
    for (size_t i = 0; i < count && *own_folder.text; i++) {
        char folder[PATH_MAX];
        char file[PATH_MAX];
        if (realpath(path_format("%s/%s", own_folder.text, nearby[i]).text, folder)) {
            *path = path_format("%s/%s", folder, name);
            if (realpath(path->text, file))
                return 0;
        }
    }
    if (!realpath(path_format("%s/%s", configured, name).text, path->text))
        return error_set_errno(error, "cannot find %s/%s", configured, name);
    return 0;
}

/* In each list the first folder is that of an installation, and the rest are a build tree's. */

int installed_library(struct path *path, struct error *error)
{
    static const char *const nearby[] = {"../lib", ".libs"};
    return find("libmpiprof.so", nearby, COUNT_OF(nearby), LIBRARY_FOLDER, path, error);
}

int installed_python_module(struct path *path, struct error *error)
{
    static const char *const nearby[] = {"../share/mpiprof/python", "../src/bindings"};
    return find("mpiprof.py", nearby, COUNT_OF(nearby), PYTHON_FOLDER, path, error);
}

int installed_helper(const char *name, struct path *path, struct error *error)
{
    static const char *const nearby[] = {"../libexec/mpiprof", ".", ".."};
    return find(name, nearby, COUNT_OF(nearby), HELPER_FOLDER, path, error);
}
