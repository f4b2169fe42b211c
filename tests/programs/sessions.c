/* Uses MPI through sessions, twice over, and never calls MPI_Init. */

#include "common.h"

int main(void)
{
#ifdef MPI_MAX_PSET_NAME_LEN
    MPI_Session sessions[2];
    for (int i = 0; i < 2; i++) {
        MPI_Group group;
        MPI_Comm all;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[i]);
        MPI_Group_from_session_pset(sessions[i], "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
        int rank = rank_in(all);
        int size = size_of(all);
        MPI_Sendrecv_replace(&rank, 1, MPI_INT, (rank + 1) % size, i, MPI_ANY_SOURCE, i, all,
                             MPI_STATUS_IGNORE);
        MPI_Barrier(all);
        MPI_Comm_free(&all);
        MPI_Group_free(&group);
    }
    for (int i = 0; i < 2; i++)
        MPI_Session_finalize(&sessions[i]);
    printf("sessions 2\n");
#endif
    return 0;
}
