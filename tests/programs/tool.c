/* Another PMPI tool, which counts sends and makes calls of its own. */

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef BY_DLSYM
#define NEXT(name) ((__typeof__(MPI_##name) *)dlsym(RTLD_NEXT, "MPI_" #name))
#else
#define NEXT(name) PMPI_##name
#endif

static int sends;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    int size;
    NEXT(Type_size)(datatype, &size);
    int result = NEXT(Send)(buf, count, datatype, dest, tag, comm);
#ifdef MEDDLES
    PMPI_Barrier(MPI_COMM_SELF);
#endif
    sends++;
    return result;
}

int MPI_Finalize(void)
{
    int rank;
    int all = 0;
    NEXT(Comm_rank)(MPI_COMM_WORLD, &rank);
    NEXT(Reduce)(&sends, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("tool %d\n", all);
    return NEXT(Finalize)();
}
