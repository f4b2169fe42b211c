/* Opens a library, and passes the other arguments to its `start`. It calls no MPI itself. */

#include <dlfcn.h>
#include <stdio.h>

#ifndef SCOPE
#define SCOPE RTLD_LOCAL
#endif

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | SCOPE);
    int (*start)(int, char **) = library ? dlsym(library, "start") : NULL;
    if (!start)
        fprintf(stderr, "%s\n", dlerror());
    return start ? start(argc - 1, argv + 1) : 1;
}
