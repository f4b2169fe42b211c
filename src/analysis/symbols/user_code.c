#include "analysis/symbols/user_code.h"

#include "util/files.h"
#include "util/text.h"

static bool contains_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

/* What follows Python's site folder in the path, or NULL. */
static const char *in_site_folder(const char *path)
{
    const char *folder = strstr(path, "/site-packages/");
    folder = folder ? folder : strstr(path, "/dist-packages/");
    return folder ? strchr(folder + 1, '/') + 1 : NULL;
}

static bool is_part_of_python(const char *path)
{
    return text_starts_with_any(path, WORDS("<frozen ", "<__array_function__")) ||
           contains_any(path, WORDS("/lib/python3", "/lib64/python3"));
}

bool is_program_path(const char *path)
{
    return *path == '/' && !strstr(path_base(path), ".so");
}

bool is_installed_path(const char *path)
{
    return text_starts_with_any(path, WORDS("/usr/", "/bin/", "/lib/", "/lib64/", "/opt/", "/apps/",
                                            "/appl/", "/sw/", "/software/", "/cvmfs/", "/nix/",
                                            "/gnu/")) ||
           contains_any(path, WORDS("/opt/spack/", "/easybuild/", "conda/", "conda3/", "/miniforge",
                                    "mamba/", "/envs/", "/.local/"));
}

bool is_system_library(const char *name)
{
    return text_is_any(name, WORDS("libc", "libm", "libmvec", "libpthread", "librt", "libdl",
                                   "libstdc++", "libc++", "libgcc_s", "libquadmath", "libimf",
                                   "libsvml", "libintlc", "libirc")) ||
           text_starts_with_any(name, WORDS("libc-", "libm-", "libpthread-", "ld-", "linux-vdso",
                                            "libgfortran", "libifcore", "libflang"));
}

/* Those that many programs share, wherever they were built. */
static bool is_common_library(const char *name)
{
    return text_starts_with_any(
        name,
        WORDS("libc.", "libm.", "libc-", "libm-", "libmvec", "libpthread", "librt.", "libdl.",
              "ld-", "linux-vdso", "libstdc++", "libc++", "libgcc_s", "libgfortran", "libquadmath",
              "libif", "libimf", "libsvml", "libintlc", "libirc", "libflang", "libgomp", "libomp",
              "libiomp", "libtbb", "libkokkos", "libcuda", "libcublas", "libcufft", "libcusparse",
              "libamdhip", "libroc", "libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpiprof",
              "libopen-", "mca_", "libpmi", "libuc", "libfabric", "libhwloc", "libarmci", "libblas",
              "libcblas", "liblapack", "libopenblas", "libflexiblas", "libblis", "libmkl",
              "libsci_", "libarmpl", "libscalapack", "libarpack", "libelpa", "libfftw", "libgsl",
              "libpetsc", "libslepc", "libHYPRE", "libsuperlu", "libdmumps", "libzmumps",
              "libmumps", "libumfpack", "libcholmod", "libsundials", "libtrilinos", "libmetis",
              "libparmetis", "libscotch", "libptscotch", "libhdf5", "libnetcdf", "libpnetcdf",
              "libadios", "libboost", "libz.", "libzstd", "libjemalloc", "libtcmalloc", "libpython",
              "libR.", "libguile", "libgc.", "libffi"));
}

/* Inline functions and templates lie in the user's module, and so does what was linked statically.
 */
static bool is_library_source(const char *source, const char *function)
{
    return (is_installed_path(source) && strstr(source, "/include/")) ||
           contains_any(source, WORDS("/include/c++/", "/Eigen/src/", "/boost/", "/_deps/",
                                      "/third_party/", "/third-party/", "/thirdparty/")) ||
           text_starts_with_any(function, WORDS("std::", "__gnu_cxx::", "Kokkos::")) ||
           strcmp(function, "_start") == 0;
}

static bool seems_user_code(const struct user_code *user, struct code_origin origin)
{
    const char *path = *origin.module ? origin.module : origin.source;
    if (!*path || in_site_folder(path) || is_part_of_python(path))
        return false;
    if (!*origin.module)
        return true;
    if (is_library_source(origin.source, origin.function))
        return false;
    if (is_program_path(path))
        return !text_starts_with(path_base(path), "python") &&
               !(user->is_packaged && !*origin.source && strcmp(origin.function, "main") == 0);
    return !is_common_library(path_base(path)) && (user->is_packaged || !is_installed_path(path));
}

/* The last correction that fits has the say. */
bool is_user_code(const struct user_code *user, struct code_origin origin)
{
    bool is_user = seems_user_code(user, origin);
    for (const char *next = user->corrections; *next; next += *next == ',') {
        next += strspn(next, " ");
        const bool takes_away = *next == '-';
        next += takes_away;
        size_t length = strcspn(next, ",");
        const char *end = next + length;
        while (length && next[length - 1] == ' ')
            length--;
        if (length && (memmem(origin.module, strlen(origin.module), next, length) ||
                       memmem(origin.source, strlen(origin.source), next, length)))
            is_user = !takes_away;
        next = end;
    }
    return is_user;
}

const char *library_name(const char *path, struct pool *pool)
{
    const char *package = in_site_folder(path);
    const char *name = path_base(path);
    if (package && !text_starts_with(name, "lib"))
        return pool_format(pool, "%.*s", (int)strcspn(package, "/."), package);
    if (!package && is_part_of_python(path))
        return pool_keep(pool, "python");
    const char *end = strstr(name, ".cpython-");
    end = end ? end : strstr(name, ".so");
    return pool_format(pool, "%.*s", (int)(end ? (size_t)(end - name) : strlen(name)), name);
}
