#include "core/job/job.h"

#include <inttypes.h>
#include <unistd.h>

#include "core/job/invocation.h"
#include "core/job/launch_id.h"
#include "core/job/scheduler.h"
#include "util/command_line.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/launch.h"
#include "util/memory.h"

/* A container may not see the place where `mpiprof run` started. */
const char *job_start_folder(struct pool *pool)
{
    struct path here;
    if (*variable(START_VARIABLE) == '/' && access(variable(START_VARIABLE), X_OK) == 0)
        return pool_keep(pool, variable(START_VARIABLE));
    return getcwd(here.text, sizeof here.text) ? pool_keep(pool, here.text) : ".";
}

struct job job_describe(uint32_t rank, uint32_t ranks, const char *given_id, struct pool *pool)
{
    struct buffer arguments = {0};
    char host[HOST_NAME_MAX + 1] = "";
    file_read("/proc/self/cmdline", &arguments);
    gethostname(host, sizeof host - 1);
    const char *launch = launch_id(rank, ranks, given_id, pool);
    const uint64_t key = hash_text(0, *launch ? launch : scheduler_job_id(pool));
    struct job job = {
        .program = pool_format(pool, "%.200s", program_name(cursor_over(&arguments))),
        .command = command_line(cursor_over(&arguments), pool),
        .id = scheduler_job_id(pool),
        .key = pool_format(pool, "%016" PRIx64, key),
        .host = pool_keep(pool, host),
        .start_folder = job_start_folder(pool),
        .is_certain = *launch,
    };
    if (!*job.id)
        job.id = pool_format(pool, "%06" PRIu64, key % 1000000);
    if (memory_ran_out())
        job.key = "";
    buffer_free(&arguments);
    return job;
}
