/* Loads a library while MPI is open, and calls its `show` before and after MPI_Finalize. Then
 * prints which of the other arguments exist as symbols. Usage: host LIBRARY [SYMBOL...] */

#include <dlfcn.h>

#include "common.h"

#ifndef SCOPE
#define SCOPE RTLD_LOCAL
#endif

int main(int argc, char **argv)
{
    static char line[BUFSIZ];
    MPI_Init(&argc, &argv);
    setvbuf(stdout, line, _IOLBF, sizeof line); /* Unbuffered, as under MPICH, ranks tear lines. */
    void *library = dlopen(argv[1], RTLD_NOW | SCOPE);
    if (!library)
        puts(dlerror());
    REQUIRE(library);
    void (*show)(void) = dlsym(library, "show");
    show();
    BURN(0.05)
    MPI_Barrier(WORLD);
    MPI_Finalize();
    show();
    for (int i = 2; i < argc; i++)
        printf("%s %d\n", argv[i], dlsym(RTLD_DEFAULT, argv[i]) != NULL);
    return 0;
}
