#include "core/stream/compressor.h"

#include <dlfcn.h>
#include <zstd.h>

#include "core/loader/private.h"

// clang-format off
#define FUNCTIONS(EACH)                                                                            \
    EACH(ZSTD_CCtx *, ZSTD_createCCtx, (void), ())                                                 \
    EACH(ZSTD_DCtx *, ZSTD_createDCtx, (void), ())                                                 \
    EACH(size_t, ZSTD_freeCCtx, (ZSTD_CCtx *context), (context))                                   \
    EACH(size_t, ZSTD_freeDCtx, (ZSTD_DCtx *context), (context))                                   \
    EACH(size_t, ZSTD_compressBound, (size_t size), (size))                                        \
    EACH(size_t, ZSTD_CCtx_reset, (ZSTD_CCtx *context, ZSTD_ResetDirective what), (context, what)) \
    EACH(size_t, ZSTD_CCtx_setParameter, (ZSTD_CCtx *context, ZSTD_cParameter which, int value),   \
         (context, which, value))                                                                  \
    EACH(size_t, ZSTD_CCtx_setPledgedSrcSize, (ZSTD_CCtx *context, unsigned long long size),       \
         (context, size))                                                                          \
    EACH(size_t, ZSTD_compressStream2,                                                             \
         (ZSTD_CCtx *context, ZSTD_outBuffer *out, ZSTD_inBuffer *in, ZSTD_EndDirective then),     \
         (context, out, in, then))                                                                 \
    EACH(size_t, ZSTD_decompressDCtx,                                                              \
         (ZSTD_DCtx *context, void *out, size_t room, const void *in, size_t size),                \
         (context, out, room, in, size))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define DEFINE(type, name, parameters, arguments)                                                  \
    static __typeof__(name) *real_##name;                                                          \
    type name parameters                                                                           \
    {                                                                                              \
        return real_##name arguments;                                                              \
    }
FUNCTIONS(DEFINE)
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

int compressor_load(struct error *error)
{
    void *library = private_open("ownzstd.so.1", error);
    if (!library)
        return -1;
#define FIND(type, name, parameters, arguments) (real_##name = dlsym(library, #name)) &&
    return FUNCTIONS(FIND) true ? 0 : error_set(error, "%s", dlerror());
}
