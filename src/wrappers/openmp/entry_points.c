#include "wrappers/openmp/entry_points.h"

#include <string.h>

#include "util/common.h"

/* These count in octal. A copy of libgomp takes up to 42 narrow ones, 17 for regions and 3 for
 * tasks. */
// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
                         EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_TASK(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02)
#define EACH_REGION(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01)
#define EACH_NARROW(X) EACH_REGION(X) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04)
// clang-format on

static struct wrapped narrow_ones[5 * 64], region_ones[2 * 64], task_ones[3 * 8];

THREAD_LOCAL unsigned spawn_depth;

#define NARROW(n)                                                                                  \
    static uintptr_t narrow_##n(uintptr_t argument)                                                \
    {                                                                                              \
        return narrow_ones[n].narrow(argument, &narrow_ones[n],                                    \
                                     (uintptr_t)__builtin_return_address(0));                      \
    }

#define REGION_PARAMETERS                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,     \
        uintptr_t h

/* On POWER, a function of more than eight parameters may store to room that its caller provides. */
#define REGION(n)                                                                                  \
    static uintptr_t region_##n(REGION_PARAMETERS)                                                 \
    {                                                                                              \
        uintptr_t words[WIDE_WORDS] = {a, b, c, d, e, f, g, h};                                    \
        return region_ones[n].region(words, &region_ones[n],                                       \
                                     (uintptr_t)__builtin_return_address(0));                      \
    }

#define TASK(n)                                                                                    \
    static uintptr_t task_##n(REGION_PARAMETERS, uintptr_t i, uintptr_t j, uintptr_t k)            \
    {                                                                                              \
        if (UNLIKELY(spawn_depth >= MAX_SPAWN_DEPTH))                                              \
            return ((wide_function *)task_ones[n].function)(a, b, c, d, e, f, g, h, i, j, k);      \
        uintptr_t words[WIDE_WORDS] = {a, b, c, d, e, f, g, h, i, j, k};                           \
        return task_ones[n].task(words, &task_ones[n], (uintptr_t)__builtin_return_address(0));    \
    }

EACH_NARROW(NARROW)
EACH_REGION(REGION)
EACH_TASK(TASK)

#define NARROW_ADDRESS(n) narrow_##n,
#define REGION_ADDRESS(n) region_##n,
#define TASK_ADDRESS(n) task_##n,

static void *const narrow_addresses[COUNT_OF(narrow_ones)] = {EACH_NARROW(NARROW_ADDRESS)};
static void *const region_addresses[COUNT_OF(region_ones)] = {EACH_REGION(REGION_ADDRESS)};
static void *const task_addresses[COUNT_OF(task_ones)] = {EACH_TASK(TASK_ADDRESS)};

/* Two names of one function share theirs, and so does a runtime that is loaded again where it was.
 */
static void *take(struct wrapped *ones, void *const *addresses, size_t count,
                  const struct wrapped *wrapped)
{
    for (size_t i = 0; i < count; i++) {
        if (!ones[i].function)
            ones[i] = *wrapped;
        if (memcmp(&ones[i], wrapped, sizeof *wrapped) == 0)
            return addresses[i];
    }
    return NULL;
}

void *entry_point_for(const struct wrapped *wrapped)
{
    if (wrapped->region)
        return take(region_ones, region_addresses, COUNT_OF(region_ones), wrapped);
    if (wrapped->task)
        return take(task_ones, task_addresses, COUNT_OF(task_ones), wrapped);
    return take(narrow_ones, narrow_addresses, COUNT_OF(narrow_ones), wrapped);
}
