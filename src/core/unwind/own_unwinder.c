/* The unwinder for the processors other than x86-64. There libunwind opens files in the signal
 * handler, and on Arm its quick walk cannot pass a signed return address. */

#include "core/loader/loaded.h"
#include "core/unwind/frame_walk.h"
#include "core/unwind/unwinder.h"

static bool is_loaded;

int unwinder_load(struct error *error)
{
    (void)error;
    loaded_refresh();
    __atomic_store_n(&is_loaded, true, __ATOMIC_RELAXED);
    return 0;
}

bool unwinder_is_warm(void)
{
    return true;
}

size_t unwinder_walk(const ucontext_t *context, uint64_t *addresses, size_t most)
{
    return __atomic_load_n(&is_loaded, __ATOMIC_RELAXED) ? frame_walk_own(context, addresses, most)
                                                         : 0;
}
