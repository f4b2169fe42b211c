#include <stdlib.h>
#include <unistd.h>

#include "analysis/engine/exchange_threads.h"
#include "cli/command.h"
#include "cli/launcher.h"
#include "merge/merge.h"
#include "merge/stored.h"
#include "merge/replays.h"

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

static void become_helper(const char *folder, struct error *error)
{
    struct adapters adapters = adapters_read();
    const struct adapter *adapter = launcher_adapter(&adapters);
    if (adapter) {
        const struct path helper = path_format("%s/" ADAPTER_MERGE, adapter->folder);
        execl(helper.text, helper.text, folder, (char *)NULL);
        error_set_errno(error, "cannot run %s", helper.text);
    } else {
        error_set(error,
                  "this mpiprof was built without %s, so its ranks cannot work together; run "
                  "it without a launcher",
                  adapters.list.count ? "this launcher's MPI" : "MPI");
    }
    adapters_free(&adapters);
}

static int merge(int count, char **arguments)
{
    struct syntax syntax = {.operands = (const char *[]){"RUN", NULL}};
    parse_arguments(&merge_command, &syntax, count, arguments);
    struct error error = {0};
    struct job job = {.status = EXIT_SUCCESS};
    struct error unopened = {0};
    if (run_open(&job.run, arguments[0], &unopened) == 0 && check_mergeable(&job.run, &error) < 0) {
        complain("%s.", error.text);
        return EXIT_FAILURE;
    }
    /* Under a launcher, the helper has one rank tell of a run that cannot be opened. */
    if (!is_launched()) {
        error = unopened;
        if (!error_is_set(&error))
            exchange_run_threads(local_workers(job.run.ranks), merge_here, &job);
    } else {
        become_helper(arguments[0], &error);
    }
    if (!error_is_set(&error))
        return job.status;
    complain("%s.", error.text);
    return EXIT_FAILURE;
}

const struct command merge_command = {
    "merge",
    "RUN",
    "Analyses a run, and stores its summary",
    merge,
    "Alone it uses this machine's cores. Under a launcher, the ranks share the work; their number "
    "need not be that of the run.",
    {"mpiprof merge app.mpiprof", "mpirun -n 2 mpiprof merge app.mpiprof"},
};
