#include "wrappers/mpi/forward.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "util/error.h"

void *next_functions[2][CALL_COUNT];

/* This library defines all that it calls of some MPIs, and the linker would then drop them. */
__attribute__((used)) static __typeof__(PMPI_Status_c2f) *const keeps_libmpi = PMPI_Status_c2f;

/* No tool replaces the handle converters. */
const char *libmpi_path(void)
{
    Dl_info library;
    void *landmark = dlsym(RTLD_DEFAULT, "PMPI_Status_c2f");
    return landmark && dladdr(landmark, &library) ? library.dli_fname : "";
}

void *remember_function(void **cache, const char *name, void *function)
{
    if (!function) {
        complain("the program calls %s, which its MPI library does not have.", name);
        _exit(127);
    }
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    return function;
}

static void *look_up(enum entry entry, enum call_id id)
{
    char name[128];
    snprintf(name, sizeof name, "%s%s", entry == ENTRY_PMPI ? "P" : "", call_table[id].name);
    void *function = dlsym(RTLD_NEXT, name);
    if (function)
        return function;
    /* libmpi is not "next" if it was linked ahead of this library. */
    const char *path = libmpi_path();
    void *libmpi = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return libmpi ? dlsym(libmpi, name) : NULL;
}

void find_next_functions(void)
{
    SHIELD;
    for (enum entry entry = ENTRY_MPI; entry <= ENTRY_PMPI; entry++)
        for (enum call_id id = 0; id < CALL_COUNT; id++)
            __atomic_store_n(&next_functions[entry][id], look_up(entry, id), __ATOMIC_RELAXED);
    dlerror();
}

void *next_function_slowly(enum entry entry, enum call_id id)
{
    SHIELD;
    return remember_function(&next_functions[entry][id], call_table[id].name, look_up(entry, id));
}
