#include "util/libraries.h"

#include "util/files.h"
#include "util/text.h"

bool is_c_library(const char *path)
{
    return text_starts_with_any(path_base(path),
                                WORDS("libc.so", "libm.so", "libpthread.so", "ld-linux"));
}

bool is_kernel_library(const char *path)
{
    return text_starts_with(path, "linux-vdso");
}

bool is_openmp_file(const char *path)
{
    return text_starts_with_any(path_base(path), WORDS("libgomp", "libomp.", "libomp-", "libiomp",
                                                       "libnvomp", "libcraymp"));
}

bool is_thread_pool_file(const char *path)
{
    return text_starts_with_any(path_base(path),
                                WORDS("libopenblas", "libscipy_openblas", "libblis", "libmkl_",
                                      "libtbb.", "libtbb-", "libtbb_debug", "libkokkoscore",
                                      "libtrilinos_kokkoscore", "libpthreadpool"));
}
