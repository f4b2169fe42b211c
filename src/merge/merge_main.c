/* mpiprof-merge RUN: the MPI program that `mpiprof merge` becomes under a launcher. */

#include <stdlib.h>
#include <unistd.h>

#include "analysis/engine/exchange_mpi.h"
#include "merge/merge.h"
#include "merge/replays.h"

int main(int count, char **arguments)
{
    if (count != 2) {
        complain("this is a helper of `mpiprof merge`; run that instead.");
        return EXIT_FAILURE;
    }
    setenv("MPIPROF_MODE", "off", true); /* In case the library is preloaded for every program. */
    MPI_Init(NULL, NULL);
    struct mpi_exchange mpi;
    struct exchange *exchange = &mpi.exchange;
    mpi_exchange_open(&mpi, MPI_COMM_WORLD);

    struct run run;
    struct error error = {0};
    bool failed = run_open(&run, arguments[1], &error) < 0;
    uint64_t last_failed = exchange_max(exchange, failed ? exchange->worker + 1 : 0);
    if (last_failed == exchange->worker + 1)
        complain("%s.", error.text);
    if (!last_failed)
        failed =
            merge_and_tell(&run, exchange, 0, replay_in_merge, run.folder.text, STDOUT_FILENO) < 0;
    MPI_Finalize();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
