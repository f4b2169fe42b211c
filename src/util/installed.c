#include "util/installed.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/folders.h"

static struct path own_folder;

/* The ways to the prefix from the folders that hold code. */
static const char *const ways_up[] = {
    PREFIX_FROM_BIN, PREFIX_FROM_LIB, PREFIX_FROM_HELPERS,
    "../../../" PREFIX_FROM_LIB, /* An adapter's. */
};

/* At load time, because a relative LD_PRELOAD means something else after a chdir. Another
 * constructor may need it sooner. */
__attribute__((constructor)) static void find_own_folder(void)
{
    Dl_info info;
    struct link_map *object = NULL;
    if (*own_folder.text || !dladdr1(&own_folder, &info, (void **)&object, RTLD_DL_LINKMAP) ||
        !object)
        return;
    struct path file;
    if (realpath(*object->l_name ? object->l_name : "/proc/self/exe", file.text))
        own_folder = path_parent(file.text);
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
 * prefix that was configured. */
int installed_file(enum installed_place place, const char *name, struct path *path,
                   struct error *error)
{
    static const char *const places[] = {BIN_IN_PREFIX, HELPERS_IN_PREFIX,
                                         (LIB_IN_PREFIX "/mpiprof"), PYTHON_IN_PREFIX,
                                         LIB_IN_PREFIX};
    const char *in_prefix = places[place];
    static const char *const nearby[] = {".",     "..",           "../..",
                                         ".libs", "src/bindings", "../src/bindings"};
    find_own_folder();
    for (size_t i = 0; *own_folder.text && i < COUNT_OF(ways_up); i++)
        if (find_in(own_folder.text, path_format("%s/%s", ways_up[i], in_prefix).text, name, path))
            return 0;
    for (size_t i = 0; *own_folder.text && i < COUNT_OF(nearby); i++)
        if (find_in(own_folder.text, nearby[i], name, path))
            return 0;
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
    return installed_file(IN_LIB, "libmpiprof.so", path, error);
#else
    (void)path;
    return error_set(error, "this mpiprof was built without MPI, so it reads runs but cannot "
                            "record them; to record, build one with MPI");
#endif
}
