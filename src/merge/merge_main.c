/* mpiprof-merge RUN [CHANGE FACTOR FORMAT [NAME]]: the MPI program that `mpiprof merge` becomes
 * under a launcher, and with the further words `mpiprof whatif`. */

#include <stdlib.h>
#include <unistd.h>

#include "analysis/engine/exchange_mpi.h"
#include "merge/merge.h"
#include "merge/prediction.h"
#include "merge/replays.h"

static int predict_and_tell(struct run *run, struct exchange *exchange, char **words)
{
    const struct whatif_question question = {strtoul(words[0], NULL, 10) % WHATIF_CHANGES, words[3],
                                             strtod(words[1], NULL)};
    SCOPED(buffer) text = {0};
    struct error error = {0};
    prediction_make(run, exchange, question, strcmp(words[2], "json") == 0, &text, &error);
    if (text.failed)
        error_set(&error, "out of memory");
    if (!error_is_set(&error) && write_quietly(STDOUT_FILENO, text.data, text.size) < 0)
        error_set_errno(&error, "cannot write the output");
    if (error_is_set(&error))
        complain("%s.", error.text);
    return error_is_set(&error) ? -1 : 0;
}

int main(int count, char **arguments)
{
    if (count != 2 && count != 5 && count != 6) {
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
    if (!last_failed && count > 2)
        failed = predict_and_tell(&run, exchange, arguments + 2) < 0;
    else if (!last_failed)
        failed =
            merge_and_tell(&run, exchange, 0, replay_in_merge, run.folder.text, STDOUT_FILENO) < 0;
    MPI_Finalize();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
