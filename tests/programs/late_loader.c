/* Opens a library, and passes the other arguments to its `start`. It calls no MPI itself. */

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*start)(int, char **) = library ? dlsym(library, "start") : NULL;
    if (!start)
        fprintf(stderr, "%s\n", dlerror());
    return start ? start(argc - 1, argv + 1) : 1;
}
