#include "wrappers/forward.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "util/error.h"

void *next_functions[2][CALL_COUNT];

/* A library that was linked ahead of this one is not "next", but it is one that we depend on. */
static void *find_in_libmpi(const char *name)
{
    Dl_info library;
    void *landmark = dlsym(RTLD_DEFAULT, "PMPI_Status_c2f");
    void *handle = landmark && dladdr(landmark, &library)
                       ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;
    return handle ? dlsym(handle, name) : NULL;
}

void *next_function_slowly(enum entry entry, enum call_id id)
{
    SHIELD;
    char name[128];
    snprintf(name, sizeof name, "%s%s", entry == ENTRY_PMPI ? "P" : "", call_table[id].name);
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        function = find_in_libmpi(name);
    if (!function) {
        complain("the program calls %s, which its MPI library does not have.", name);
        _exit(127);
    }
    __atomic_store_n(&next_functions[entry][id], function, __ATOMIC_RELAXED);
    return function;
}
