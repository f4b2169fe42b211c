/* A library of the program's, with names and needs that the profiler has too. A macro picks which.
 */

#include <stdio.h>
#include <stdlib.h>

#if defined(SAME_NAMES)

/* None takes the arguments that Jansson's, zstd's and libunwind's functions take. */
#define OWN(name)                                                                                  \
    const char *name(int number);                                                                  \
    const char *name(int number)                                                                   \
    {                                                                                              \
        if (number != 42)                                                                          \
            abort();                                                                               \
        return "own " #name;                                                                       \
    }
OWN(json_string)
OWN(json_object)
OWN(json_object_get)
OWN(json_object_iter_next)
OWN(ZSTD_compressBound)
OWN(ZSTD_compressStream2)
OWN(unw_backtrace)
OWN(reentry_filter_begin)
OWN(complain)

void show(void);
void show(void)
{
    puts(json_string(42));
    puts(json_object_get(42));
    puts(ZSTD_compressBound(42));
    puts(unw_backtrace(42));
    puts(reentry_filter_begin(42));
}

#elif defined(NEWER_VERSION)

const char *only_in_the_newer_version(void);
const char *only_in_the_newer_version(void)
{
    return "newer";
}

#elif defined(NEEDS_NEWER_VERSION)

const char *only_in_the_newer_version(void);
void show(void);
void show(void)
{
    puts(only_in_the_newer_version());
}

#else

#include <jansson.h>

static int allocations;

static void *count_allocation(size_t size)
{
    allocations++;
    return malloc(size);
}

void show(void);
void show(void)
{
    json_set_alloc_funcs(count_allocation, free);
    json_decref(json_string("text"));
    printf("allocations %d\n", allocations);
}

#endif
