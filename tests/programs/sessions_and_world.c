/* Uses both a session and MPI_Init. Usage: sessions_and_world STEPS
 *
 * Each letter is a step: I for MPI_Init, F for MPI_Finalize, s to open the session, c to close it,
 * and m for a message round the ring. It prints the step in which MPI_COMM_SELF was destroyed. */

#include "common.h"

static const char *step;
static char line[] = "destroyed in -\n";

static int note_destruction(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    *strchr(line, '-') = *step;
    if (*step == 'F') {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_SELF, &copy);
        MPI_Barrier(copy);
        MPI_Comm_free(&copy);
    }
    return MPI_SUCCESS;
}

static inline void open_world(void)
{
    int key;
    MPI_Init(NULL, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_destruction, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && *argv[1]);
#ifdef MPI_MAX_PSET_NAME_LEN
    MPI_Session session;
    for (step = argv[1]; *step; step++) {
        if (*step == 'I')
            open_world();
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
    fputs(line, stdout); /* In one piece, even where nothing is buffered. */
#endif
    return 0;
}
