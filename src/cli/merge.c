#include <stdlib.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "cli/command.h"
#include "cli/launcher.h"
#include "cli/output.h"
#include "merge/merge.h"
#include "merge/replays.h"
#include "merge/stored.h"

struct job {
    struct run run;
    int status;
};

static void merge_here(struct exchange *exchange, void *context)
{
    struct job *job = context;
    if (merge_and_tell(&job->run, exchange, 0, replay_in_merge, job->run.folder.text,
                       STDOUT_FILENO) < 0)
        job->status = EXIT_FAILURE;
}

static int merge(char **operands)
{
    struct error error = {0};
    struct error unopened = {0};
    struct job job = {.status = EXIT_SUCCESS};
    if (run_open(&job.run, operands[0], &unopened) == 0 && check_mergeable(&job.run, &error) < 0)
        return fail(&error);
    /* Under a launcher, the helper has one rank tell of a run that cannot be opened. */
    if (is_launched()) {
        launcher_become_helper((const char *[]){NULL, operands[0], NULL}, &error);
        return fail(&error);
    }
    if (error_is_set(&unopened))
        return fail(&unopened);
    exchange_run_threads(local_workers(job.run.ranks), merge_here, &job);
    return job.status;
}

const struct command merge_command = {
    "merge",
    "RUN",
    "Analyses a run, and stores its summary",
    merge,
    "Alone it uses this machine's cores. Under a launcher, the ranks share the work; their number "
    "need not be that of the run.",
    {"mpiprof merge app.mpiprof", "mpirun -n 2 mpiprof merge app.mpiprof"},
    {"RUN"},
};
