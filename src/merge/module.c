#include "merge/module.h"

#include <unistd.h>

#include "merge/merge.h"
#include "merge/replays.h"
#include "util/stamp.h"

static void merge(const struct run *run, struct exchange *exchange, int64_t budget_ns,
                  const char *shown_folder)
{
    merge_and_tell(run, exchange, budget_ns, replay_in_job, shown_folder, STDERR_FILENO);
}

const struct merge_module mpiprof_own_merge = {INTERFACE_STAMP, merge, running_path_create,
                                               running_path_extend, running_path_destroy};
