#include "core/process/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/process/invocation.h"
#include "util/command_line.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/launch.h"
#include "util/memory.h"
#include "util/timing.h"

/* MPICH's launcher puts no job id in the environment. But its agent on each node, at the other end
 * of PMI_FD, was given the launcher's own address and the number of the process group. */
static const char *hydra_key(struct pool *pool)
{
    struct ucred agent;
    socklen_t size = sizeof agent;
    int descriptor = (int)strtol(variable("PMI_FD"), NULL, 10);
    if (descriptor <= 0 || getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &agent, &size) < 0)
        return "";
    struct buffer arguments = {0};
    file_read(path_format("/proc/%d/cmdline", agent.pid).text, &arguments);
    const char *key = "";
    for (struct cursor in = cursor_over(&arguments); in.left;) {
        const char *option = cursor_text(&in);
        if (strcmp(option, "--control-port") == 0 || strcmp(option, "--pgid") == 0)
            key = pool_format(pool, "%s/%s", key, cursor_text(&in));
    }
    buffer_free(&arguments);
    return key;
}

static const char *launch_key(uint32_t ranks, struct pool *pool)
{
    static const char *const launch_ids[] = {
        "PMI_KVSNAME", "PMI_JOBID", "PALS_APID", "ALPS_APP_ID", "FLUX_JOB_ID", "SLURM_STEP_ID",
    };
    if (ranks == 1)
        return pool_format(pool, "%d.%" PRId64, getpid(), time_ns(CLOCK_REALTIME));
    /* Open MPI 4's namespace has few bits of its own; its random transport key has many. */
    if (*variable("PMIX_NAMESPACE"))
        return pool_format(pool, "%s/%s", variable("PMIX_NAMESPACE"),
                           variable("OMPI_MCA_orte_precondition_transports"));
    const char *key = hydra_key(pool);
    for (size_t i = 0; i < COUNT_OF(launch_ids) && !*key; i++)
        if (*variable(launch_ids[i]))
            key = pool_format(pool, "%s/%s", variable("SLURM_JOB_ID"), variable(launch_ids[i]));
    return key;
}

struct job job_describe(uint32_t ranks, struct pool *pool)
{
    struct buffer arguments = {0};
    char host[HOST_NAME_MAX + 1] = "";
    file_read("/proc/self/cmdline", &arguments);
    gethostname(host, sizeof host - 1);
    uint64_t key = hash_text(0, launch_key(ranks, pool));
    struct job job = {
        .program = pool_format(pool, "%.200s", program_name(cursor_over(&arguments))),
        .command = command_line(cursor_over(&arguments), pool),
        .id = pool_keep(pool, variable("SLURM_JOB_ID")),
        .key = pool_format(pool, "%016" PRIx64, key),
        .host = pool_keep(pool, host),
    };
    if (!*job.id)
        job.id = pool_format(pool, "%06" PRIu64, key % 1000000);
    if (memory_ran_out())
        job.key = "";
    buffer_free(&arguments);
    return job;
}

int64_t process_age_ns(void)
{
    enum {
        START_FIELD = 22,
        NAME_FIELD = 2
    };
    struct buffer status = {0};
    file_read("/proc/self/stat", &status);
    const char *field = strrchr(buffer_text(&status), ')');
    for (int i = NAME_FIELD; field && i < START_FIELD; i++)
        field = strchr(field + 1, ' ');
    int64_t started_ns = field ? strtoll(field, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK)) : 0;
    int64_t age_ns = field ? time_ns(CLOCK_BOOTTIME) - started_ns : 0;
    buffer_free(&status);
    return GREATER(age_ns, 0);
}
