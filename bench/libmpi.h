#pragma once

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A function of libmpi itself, past any tool. mpiprof redirects every look-up in memory, so the
 * address comes from the file. No tool replaces the handle converters, so one of them leads there.
 */
static inline void *libmpi_function(const char *name)
{
    Dl_info library = {0};
    char line[512];
    void *function = NULL;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Status_c2f"), &library);
    setenv("LIBMPI", library.dli_fname ? library.dli_fname : "", 1);
    FILE *symbols = popen("LD_PRELOAD= nm -DP \"$LIBMPI\"", "r"); // NOLINT(cert-env33-c)
    while (symbols && fgets(line, sizeof line, symbols))
        if (strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ' ')
            function = (char *)library.dli_fbase + strtoul(line + strlen(name) + 3, NULL, 16);
    if (!symbols || pclose(symbols) != 0 || !function) {
        fprintf(stderr, "cannot find %s in libmpi with nm\n", name);
        exit(EXIT_FAILURE);
    }
    return function;
}
