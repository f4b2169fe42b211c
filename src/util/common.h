/* The few macros and constants that every folder uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For the few functions that run on every MPI call or every event. */
#define HOT static inline __attribute__((always_inline))

/* Ends the declaration of what libmpiprof.so offers to the adapters and the merge module. Under the
 * prefix, it neither clashes with a name of the program's nor is replaced by one. */
#define OFFERED(name) __asm__("mpiprof_own_" #name) __attribute__((visibility("default")))

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A list of texts that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The type of a variable that is given to `type_free` at the end of its block. */
#define SCOPED(type) __attribute__((cleanup(type##_free))) struct type

/* True only the first time that any thread comes to this place. */
#define FIRST_TIME()                                                                               \
    (!__atomic_exchange_n(({                                                                       \
                              static bool passed;                                                  \
                              &passed;                                                             \
                          }),                                                                      \
                          true, __ATOMIC_ACQ_REL))

/* Stores a count, or reads one that another thread may be storing. */
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define PUBLISHED(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
