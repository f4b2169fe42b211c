/* Runs a shell command that replaces its own files, and goes on. With -DLIBRARY, it is a library or
 * a plugin for itself. -DSTEP names the function that each build calls MPI from.
 *
 * Usage: replaced early|late|plugin|abort|stay COMMAND */

#include <dlfcn.h>
#include <unistd.h>

#include "common.h"

#ifndef STEP
#define STEP step
#endif

static volatile int sink;

static __attribute__((noinline)) void STEP(void)
{
    MPI_Barrier(WORLD); // the step
    sink++;
}

void library_entry(void);

#ifdef LIBRARY

void library_entry(void)
{
    STEP();
    sink++;
}

#else

static void replace(const char *command)
{
    // NOLINTNEXTLINE(cert-env33-c): the test gives the command.
    REQUIRE(system(command) == 0);
}

static int is_mapped(const char *name)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    int found = 0;
    for (char line[8192]; fgets(line, sizeof line, maps);)
        found |= strstr(line, name) != NULL;
    fclose(maps);
    return found;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 3);
    const char *when = arguments[1];
    if (strcmp(when, "early") == 0)
        replace(arguments[2]);
    MPI_Init(&count, &arguments);
    void *plugin = strcmp(when, "plugin") == 0 ? dlopen("./libpart.so", RTLD_NOW) : NULL;
    if (strcmp(when, "early") != 0) {
        int is_replacer = rank_in(WORLD) == 0;
        MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, WORLD);
        if (is_replacer)
            replace(arguments[2]);
    }
    STEP();
    void (*entry)(void) = (void (*)(void))dlsym(plugin ? plugin : RTLD_DEFAULT, "library_entry");
    if (entry)
        entry();
    if (plugin) {
        REQUIRE(dlclose(plugin) == 0);
        printf("still_mapped %d\n", is_mapped("libpart.so"));
    }
    if (strcmp(when, "abort") == 0)
        MPI_Abort(WORLD, 3);
    while (strcmp(when, "stay") == 0 && access("end", F_OK) < 0)
        rest(0.02);
    MPI_Finalize();
}

#endif
