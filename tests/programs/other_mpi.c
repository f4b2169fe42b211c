/* An MPI library that no adapter is for, with handles of its own; with SERIAL, a mere stand-in for
 * one; and with USER, a program or library that uses it. */

#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(double communicator);
int start(int argc, char **argv);

#ifdef USER

int start(int argc, char **argv)
{
    return MPI_Init(&argc, &argv) || MPI_Barrier(2.5);
}

int main(int argc, char **argv)
{
    return start(argc, argv);
}

#else

int MPI_Init(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): MPI's own.
{
    return printf("opened with %d\n", argc && argv) < 0;
}

int MPI_Barrier(double communicator)
{
    return printf("barrier on %g\n", communicator) < 0;
}

#ifndef SERIAL
int PMPI_Comm_group, PMPI_Ibarrier;
#endif

#endif
