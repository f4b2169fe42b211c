#include "core/job/launch_id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/process/task_status.h"
#include "util/files.h"
#include "util/launch.h"
#include "util/timing.h"

/* The process at the other end of PMI_FD, or zero. */
static pid_t pmi_agent(void)
{
    struct ucred agent;
    socklen_t size = sizeof agent;
    const int descriptor = (int)strtol(variable("PMI_FD"), NULL, 10);
    return descriptor > 0 && getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &agent, &size) == 0
               ? agent.pid
               : 0;
}

/* MPICH's launcher puts no id in the environment. But its agent on each node was given the
 * launcher's own address and the number of the process group. */
static const char *hydra_id(struct pool *pool)
{
    SCOPED(buffer) arguments = {0};
    file_read(path_format("/proc/%d/cmdline", pmi_agent()).text, &arguments);
    const char *address = NULL;
    const char *group = "";
    for (struct cursor in = cursor_over(&arguments); in.left;) {
        const char *option = cursor_text(&in);
        if (strcmp(option, "--control-port") == 0)
            address = cursor_text(&in);
        else if (strcmp(option, "--pgid") == 0)
            group = cursor_text(&in);
    }
    return address ? pool_format(pool, "%s/%s", address, group) : "";
}

/* A launcher that another has started hands on that one's variables. So the inner kinds come first,
 * and a launch of another size is not this one. A part must reach every rank: over ssh, those of
 * the scheduler do not. PMI_JOBID is of no use, since under Cray's plugin a Slurm job's steps share
 * it. */
static const struct launcher {
    const char *sign, *size;
    const char *parts[3]; /* The first must be set too. */
} launchers[] = {
    {"I_MPI_HYDRA_UUID", "PMI_SIZE", {"I_MPI_HYDRA_UUID", "HYDRA_BSTRAP_PGID"}},
    {"MPISPAWN_MPIRUN_ID",
     "MPISPAWN_GLOBAL_NPROCS",
     {"MPISPAWN_MPIRUN_ID", "MPISPAWN_MPIRUN_HOST"}},
    /* Open MPI 4's namespace has few bits of its own; its random transport key has many. */
    {"OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMIX_NAMESPACE", "", {"PMIX_NAMESPACE", "SLURM_RESTART_COUNT"}},
    {"PALS_APID", "PMI_SIZE", {"PALS_APID", "SLURM_RESTART_COUNT"}},
    {"ALPS_APP_ID", "", {"ALPS_APP_ID"}},
    {"FLUX_JOB_ID", "FLUX_JOB_SIZE", {"FLUX_JOB_ID", "SLURM_JOB_ID"}},
    {"PMI_KVSNAME", "PMI_SIZE", {"PMI_KVSNAME", "SLURM_JOB_ID"}},
    {"SLURM_STEP_ID",
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
};

static const char *id_from(const struct launcher *launcher, uint32_t ranks, struct pool *pool)
{
    const char *size = variable(launcher->size);
    const char *id = "";
    if (!*variable(launcher->sign) || !*variable(launcher->parts[0]) ||
        (*size && strtoul(size, NULL, 10) != ranks))
        return id;
    for (size_t i = 0; i < COUNT_OF(launcher->parts) && launcher->parts[i]; i++)
        id = pool_format(pool, "%s/%s", id, variable(launcher->parts[i]));
    return id;
}

static bool has_entry(const struct buffer *environment, const char *entry)
{
    for (struct cursor in = cursor_over(environment); in.left;)
        if (strcmp(cursor_text(&in), entry) == 0)
            return true;
    return false;
}

/* A script between the launcher and this process has been told the rank too, under some name. */
static bool is_of_this_rank(pid_t process, const char *rank)
{
    SCOPED(buffer) theirs = {0};
    bool any = false;
    bool all = true;
    file_read(path_format("/proc/%d/environ", process).text, &theirs);
    for (char **entry = environ; entry && *entry; entry++) {
        const char *value = strchr(*entry, '=');
        if (value && memmem(*entry, (size_t)(value - *entry), "RANK", 4) &&
            strcmp(value + 1, rank) == 0) {
            any = true;
            all &= has_entry(&theirs, *entry);
        }
    }
    return any && all;
}

static uint32_t count_children(pid_t parent)
{
    uint32_t count = 0;
    FOLDER_EACH (entry, "/proc") {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        count += process > 0 && process_field(process, FIELD_PARENT) == parent;
    }
    return count;
}

/* Whatever the launcher, one process has started this host's ranks. If they are all here, it names
 * the launch. */
static const char *agent_id(uint32_t rank, uint32_t ranks, struct pool *pool)
{
    const char *number = pool_format(pool, "%u", rank);
    pid_t agent = pmi_agent();
    if (!agent)
        for (agent = getppid(); agent > 1 && is_of_this_rank(agent, number);)
            agent = (pid_t)process_field(agent, FIELD_PARENT);
    char boot[64];
    if (agent <= 0 || count_children(agent) < ranks)
        return "";
    return pool_format(pool, "%s/%d.%" PRId64,
                       file_read_start("/proc/sys/kernel/random/boot_id", boot, sizeof boot), agent,
                       process_field(agent, FIELD_START));
}

const char *launch_id(uint32_t rank, uint32_t ranks, const char *given, struct pool *pool)
{
    if (ranks == 1)
        return pool_format(pool, "%d.%" PRId64, getpid(), time_ns(CLOCK_REALTIME));
    const char *id = hydra_id(pool);
    for (size_t i = 0; i < COUNT_OF(launchers) && !*id; i++)
        id = id_from(&launchers[i], ranks, pool);
    return *id ? id : *given ? given : agent_id(rank, ranks, pool);
}
