/* Another PMPI tool, which counts sends and makes calls of its own. */

#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    int size;
    PMPI_Type_size(datatype, &size);
    int result = PMPI_Send(buf, count, datatype, dest, tag, comm);
    sends++;
    return result;
}

int MPI_Finalize(void)
{
    int rank;
    int all = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(&sends, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("tool %d\n", all);
    return PMPI_Finalize();
}
