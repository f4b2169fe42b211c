/* A program for MPE, in which nothing speaks of mpiprof.
 *
 *     mpicc mpe_states.c $(pkg-config --cflags --libs mpiprof-mpe) -o mpe_states
 *     mpirun -n 2 ./mpe_states */

#include <mpe.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    int begin;
    int end;
    MPI_Init(&argc, &argv);
    MPE_Init_log();
    MPE_Log_get_state_eventIDs(&begin, &end);
    MPE_Describe_info_state(begin, end, "exchange", "red", "step %d");
    for (int step = 0; step < 10; step++) {
        MPE_LOG_BYTES message;
        int position = 0;
        MPE_Log_pack(message, &position, 'd', 1, &step);
        MPE_Log_event(begin, 0, message);
        MPI_Barrier(MPI_COMM_WORLD);
        MPE_Log_event(end, 0, NULL);
    }
    MPE_Finish_log("states");
    MPI_Finalize();
    return 0;
}
