/* Prints which functions of MPI exist, by weak references and by dlsym. */

#include <dlfcn.h>
#include <stdio.h>

#define FUNCTIONS(EACH)                                                                            \
    EACH(MPI_Init)                                                                                 \
    EACH(MPI_Send)                                                                                 \
    EACH(MPI_Isendrecv)                                                                            \
    EACH(MPI_Send_c)                                                                               \
    EACH(PMPI_Session_init)                                                                        \
    EACH(MPI_Session_init)                                                                         \
    EACH(MPI_Type_lb)                                                                              \
    EACH(mpi_init_)                                                                                \
    EACH(mpi_send_)

#define DECLARE(name) void name(void) __attribute__((weak));
FUNCTIONS(DECLARE)

int main(void)
{
#define PRINT(name)                                                                                \
    printf(#name " %d %d %d\n", (name) != NULL, dlsym(RTLD_DEFAULT, #name) != NULL,                \
           dlsym(dlopen(NULL, RTLD_NOW), #name) != NULL);
    FUNCTIONS(PRINT)
    return 0;
}
