#include "core/sync/callers.h"

#include <string.h>

#include "core/loader/loaded.h"
#include "core/process/machine.h"
#include "core/process/state.h"
#include "core/unwind/unwinder.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/libraries.h"
#include "util/mpi_family.h"
#include "util/text.h"

#define VERDICT_BITS 8
#define NEAR_FRAMES 64

/* Threads that wait before the recording starts already ask about it. */
static const struct loaded_object *allocator = &(const struct loaded_object){0};

/* An address, above whether it is the program's. */
static uintptr_t verdicts[1U << VERDICT_BITS];

/* AddressSanitizer's makes no such calls, but the program's pass through its library. The C
 * library's comes among those that the program began with, so the search ends there. */
static void find_allocator(void)
{
    static struct loaded_object found;
    LOADED_EACH (object) {
        const uintptr_t address = (uintptr_t)dynamic_address(object, "malloc");
        if (address && !is_c_library(object->l_name) && !dynamic_symbol(object, "__asan_init") &&
            loaded_find(address, &found))
            PUBLISH(allocator, &found);
        if (address)
            return;
    }
}

void callers_prepare(void)
{
    find_allocator();
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        __atomic_store_n(&verdicts[i], 0, __ATOMIC_RELAXED);
}

static bool judge(uintptr_t address)
{
    struct loaded_object object;
    if (is_own_code(address) || is_in_mpi_library(address) ||
        loaded_holds(PUBLISHED(allocator), address))
        return false;
    return !loaded_find(address, &object) ||
           !(is_mpi_file(object.name) || is_openmp_file(object.name) ||
             is_thread_pool_file(object.name) ||
             text_starts_with_any(path_base(object.name),
                                  WORDS("libcuda", "libamdhip", "libhsa-runtime", "libze_")));
}

bool is_programs_code(uintptr_t address)
{
    uintptr_t *place = &verdicts[address * HASH_MULTIPLIER >> (64 - VERDICT_BITS)];
    uintptr_t verdict = __atomic_load_n(place, __ATOMIC_RELAXED);
    if (verdict >> 1 != address) {
        verdict = address << 1 | judge(address);
        __atomic_store_n(place, verdict, __ATOMIC_RELAXED);
    }
    return verdict & 1;
}

/* A handler runs with its own signal blocked. */
static bool blocks_signals(void)
{
    sigset_t mask;
    sigemptyset(&mask);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int signal = 1; signal < NSIG; signal++)
        if (sigismember(&mask, signal) == 1)
            return true;
    return false;
}

static bool is_signal_frame(uintptr_t return_address)
{
    struct loaded_object object;
    return loaded_find(return_address, &object) &&
           (is_c_library(object.name) || is_kernel_library(object.name)) &&
           memcmp((void *)return_address, SIGNAL_RETURN_CODE, sizeof SIGNAL_RETURN_CODE - 1) == 0;
}

static bool is_clear_of(const struct loaded_object *object)
{
    if (!unwinder_is_warm() && blocks_signals())
        return false;
    uint64_t frames[NEAR_FRAMES];
    const size_t count = unwinder_walk(NULL, frames, COUNT_OF(frames));
    for (size_t i = 0; i < count; i++)
        if (is_signal_frame(frames[i]) || loaded_holds(object, frames[i]))
            return false;
    return count || !blocks_signals();
}

bool may_allocate_here(void)
{
    return is_clear_of(PUBLISHED(allocator));
}

bool is_outside_signal_handlers(void)
{
    return is_clear_of(&(struct loaded_object){0});
}
