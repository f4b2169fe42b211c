#pragma once

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* No tool replaces the handle converters, so one of them leads to libmpi itself. */
static inline void *libmpi_handle(void)
{
    Dl_info info;
    void *landmark = dlsym(RTLD_DEFAULT, "PMPI_Status_c2f");
    void *handle = landmark && dladdr(landmark, &info) ? dlopen(info.dli_fname, RTLD_LAZY) : NULL;
    if (!handle) {
        fprintf(stderr, "cannot find libmpi\n");
        exit(EXIT_FAILURE);
    }
    return handle;
}
