/* Uses both a session and MPI_Init. Usage: sessions_and_world STEPS
 *
 * Each letter is a step: I for MPI_Init, F for MPI_Finalize, s to open the session, c to close it,
 * and m for a message round the ring. */

#include "common.h"

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && *argv[1]);
#ifdef MPI_MAX_PSET_NAME_LEN
    MPI_Session session;
    for (const char *step = argv[1]; *step; step++) {
        if (*step == 'I')
            MPI_Init(NULL, NULL);
        else if (*step == 'F')
            MPI_Finalize();
        else if (*step == 's')
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        else if (*step == 'c')
            MPI_Session_finalize(&session);
        else
            MPI_Sendrecv_replace(&argc, 1, MPI_INT, (rank_in(WORLD) + 1) % size_of(WORLD), 0,
                                 MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    }
    fputs("done\n", stdout); /* In one piece, even where nothing is buffered. */
#endif
    return 0;
}
