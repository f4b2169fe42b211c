/* Stands in for the allocator, and fails where it is told to. The includer defines is_fair_game.
 *
 * Allocations are told apart by their few innermost callers, so that failing the first on each such
 * path in turn reaches every kind of allocation in few runs. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define FAMINE_CALLERS 7
#define FAMINE_MAX_PATHS 4096

static struct {
    long at;      /* The path that fails, counted from one. */
    bool lasting; /* All allocations fail from then on. */
    long paths;
    uint64_t known[FAMINE_MAX_PATHS];
    bool lock;
} famine;

/* A sanitizer allocates while it starts, before instrumented code can run. */
#define FAMINE_EARLY __attribute__((no_sanitize("address", "undefined")))

FAMINE_EARLY static bool is_fair_game(const void *caller);

static bool famine_has_struck(void)
{
    return famine.at && __atomic_load_n(&famine.paths, __ATOMIC_RELAXED) >= famine.at;
}

static bool is_on_the_failing_path(void)
{
    void *callers[FAMINE_CALLERS] = {0};
    uint64_t path = 0;
    backtrace(callers, FAMINE_CALLERS);
    for (int i = 0; i < FAMINE_CALLERS; i++)
        path = path * 1000003 + (uintptr_t)callers[i];
    while (__atomic_test_and_set(&famine.lock, __ATOMIC_ACQUIRE)) {
    }
    long place = 0;
    while (place < famine.paths && famine.known[place] != path)
        place++;
    const bool is_new = place == famine.paths && place < FAMINE_MAX_PATHS;
    if (is_new)
        famine.known[famine.paths++] = path;
    __atomic_clear(&famine.lock, __ATOMIC_RELEASE);
    return is_new && place + 1 == famine.at;
}

/* The real function, or NULL if this allocation is to fail. dlsym copes with a failure of its own.
 */
FAMINE_EARLY static void *allocator(void **real, const char *name, const void *caller)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool inside;
    if (inside)
        return *real;
    inside = true;
    if (!*real)
        *real = dlsym(RTLD_NEXT, name);
    const bool fails =
        is_fair_game(caller) && (famine_has_struck() ? famine.lasting : is_on_the_failing_path());
    inside = false;
    if (fails)
        errno = ENOMEM;
    return fails ? NULL : *real;
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define FAMINE_STAND_IN(name, parameters, ...)                                                     \
    FAMINE_EARLY __attribute__((visibility("default"))) void *name parameters                      \
    {                                                                                              \
        static void *real;                                                                         \
        __typeof__(name) *function = allocator(&real, #name, __builtin_return_address(0));         \
        return function ? function(__VA_ARGS__) : NULL;                                            \
    }

FAMINE_STAND_IN(malloc, (size_t size), size)
FAMINE_STAND_IN(calloc, (size_t count, size_t size), count, size)
FAMINE_STAND_IN(realloc, (void *block, size_t size), block, size)
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
