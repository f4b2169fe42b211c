/* Spawns copies of itself, which each receive a message. Usage: spawner one|several */

#include <libgen.h>

#include "common.h"

static MPI_Comm spawn(char *program, const char *how)
{
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Info hints;
    MPI_Info_create(&hints);
    if (strcmp(how, "one") == 0) {
        MPI_Comm_spawn(program, (char *[]){"--dir", "two words", NULL}, 1, hints, 0, WORLD,
                       &children, MPI_ERRCODES_IGNORE);
    } else {
        char *name = basename(program);
        MPI_Info_set(hints, "path", dirname(program));
        MPI_Comm_spawn_multiple(2, (char *[]){name, name}, MPI_ARGVS_NULL, (int[]){1, 1},
                                (MPI_Info[]){hints, hints}, 0, WORLD, &children,
                                MPI_ERRCODES_IGNORE);
    }
    MPI_Info_free(&hints);
    return children;
}

int main(int argc, char **argv)
{
    MPI_Comm other;
    int children = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        printf("child with %s\n", argc == 3 ? argv[2] : "nothing");
    } else {
        other = spawn(argv[0], argv[1]);
        MPI_Comm_remote_size(other, &children);
    }
    for (int child = 0; child < children; child++)
        MPI_Send(NULL, 0, MPI_INT, child, 0, other);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
