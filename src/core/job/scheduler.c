#include "core/job/scheduler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/process/task_status.h"
#include "util/files.h"
#include "util/helper.h"
#include "util/launch.h"
#include "util/quantity.h"
#include "util/timing.h"

#define PATIENCE_NS (2 * NS_PER_S)

/* Slurm's variable does not follow `scontrol update`. A job this far past it has had its limit
 * raised. */
#define STALE_NS (300 * NS_PER_S)

static const char *lsf_job_id(struct pool *pool)
{
    const char *index = variable("LSB_JOBINDEX");
    return strtol(index, NULL, 10) ? pool_format(pool, "%s[%s]", variable("LSB_JOBID"), index)
                                   : pool_keep(pool, variable("LSB_JOBID"));
}

/* Flux goes first, since it may run inside a job of the others. PBS adds its server's name. */
const char *scheduler_job_id(struct pool *pool)
{
    const char *pbs = variable("PBS_JOBID");
    if (*variable("FLUX_JOB_ID"))
        return pool_keep(pool, variable("FLUX_JOB_ID"));
    if (*variable("SLURM_ARRAY_JOB_ID") && *variable("SLURM_ARRAY_TASK_ID"))
        return pool_format(pool, "%s_%s", variable("SLURM_ARRAY_JOB_ID"),
                           variable("SLURM_ARRAY_TASK_ID"));
    if (*variable("SLURM_JOB_ID"))
        return pool_keep(pool, variable("SLURM_JOB_ID"));
    return *pbs ? pool_format(pool, "%.*s", (int)strcspn(pbs, "."), pbs) : lsf_job_id(pool);
}

/* The duration that follows the label, or else -1. */
static int64_t duration_after(const char *text, const char *label)
{
    const char *start = strstr(text, label);
    uint64_t ns;
    start = start ? start + strlen(label) : "";
    return isdigit((unsigned char)*start) &&
                   parse_duration(path_format("%.*s", (int)strcspn(start, " \n"), start).text, &ns)
               ? (int64_t)ns
               : -1;
}

/* The server hears of the time that was used only every two minutes or so. */
static int64_t read_qstat(const char *answer)
{
    const int64_t limit_ns = duration_after(answer, "Resource_List.walltime = ");
    const int64_t used_ns = duration_after(answer, "resources_used.walltime = ");
    const int64_t age_ns = process_age_ns();
    return limit_ns < 0 ? -1 : MAX(limit_ns - MAX(used_ns, age_ns), 0);
}

/* "HOURS:MINUTES L" for a limit. Other letters mark estimates. */
static int64_t read_bjobs(const char *answer)
{
    char *rest;
    const long hours = strtol(answer, &rest, 10);
    const long minutes = *rest == ':' ? strtol(rest + 1, &rest, 10) : -1;
    if (hours < 0 || hours > INT16_MAX || minutes < 0 || minutes > 59 ||
        strncmp(rest, " L", 2) != 0)
        return -1;
    return (hours * 60 + minutes) * 60 * NS_PER_S;
}

/* Empty if the command gives no answer in time. */
static const char *ask(const char *const *words, struct pool *pool)
{
    SCOPED(buffer) answer = {0};
    return *variable("PATH") && command_ask(words, true, monotonic_ns() + PATIENCE_NS, &answer)
               ? pool_keep(pool, buffer_text(&answer))
               : "";
}

/* The time that is left, or else -1. */
static int64_t ask_scheduler(void)
{
    SCOPED(pool) pool = {0};
    if (*variable("FLUX_JOB_ID"))
        return duration_after(ask(WORDS("flux", "job", "timeleft"), &pool), "");
    if (*variable("SLURM_JOB_ID"))
        return -1; /* It may set PBS_JOBID too. */
    if (*variable("PBS_JOBID"))
        return read_qstat(ask(WORDS("qstat", "-f", variable("PBS_JOBID")), &pool));
    const char *const *bjobs = WORDS("bjobs", "-noheader", "-o", "time_left", lsf_job_id(&pool));
    return *variable("LSB_JOBID") ? read_bjobs(ask(bjobs, &pool)) : -1;
}

static int64_t slurm_time_left_ns(void)
{
    uint64_t end_ns;
    if (!parse_duration(variable("SLURM_JOB_END_TIME"), &end_ns))
        return INT64_MAX;
    const int64_t left_ns = (int64_t)end_ns - time_ns(CLOCK_REALTIME);
    return left_ns < -STALE_NS ? INT64_MAX : MAX(left_ns, 0);
}

int64_t scheduler_time_left_ns(bool may_ask)
{
    const int64_t asked_ns = may_ask ? ask_scheduler() : -1;
    const int64_t told_ns = slurm_time_left_ns();
    return asked_ns < 0 ? told_ns : MIN(asked_ns, told_ns);
}
