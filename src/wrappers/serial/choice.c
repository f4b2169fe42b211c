#include "wrappers/serial/choice.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/loader/loaded.h"
#include "util/launch.h"
#include "util/text.h"
#include "util/timing.h"

#define MAX_LAUNCHER_CPU_NS NS_PER_S
#define MATHEMATICS "libm.so"

static bool passes_work_on(const char *name)
{
    return text_is_any(name, WORDS("sh", "ash", "dash", "bash", "ksh", "ksh93", "mksh", "zsh",
                                   "csh", "bsd-csh", "tcsh", "fish", "busybox")) ||
           text_is_any(name, WORDS("env", "time", "timeout", "nice", "ionice", "nohup", "setsid",
                                   "stdbuf", "taskset", "numactl", "chrt", "prlimit", "setarch",
                                   "setpriv", "unshare", "flock", "xargs", "make", "hwloc-bind")) ||
           text_is_any(name, WORDS("mpiprof", "gdb", "strace", "perf", "apptainer", "singularity",
                                   "mpirun", "mpiexec", "orterun", "orted", "prterun", "prte",
                                   "prted", "mpiexec.hydra", "hydra_pmi_proxy", "srun", "flux"));
}

/* This library has loaded it in any case. */
static void look_for_mathematics(void *found)
{
    LOADED_EACH (object)
        *(bool *)found |= !dynamic_is_own(object) && !strstr(object->l_name, "/" MATHEMATICS) &&
                          dynamic_mentions(object, MATHEMATICS);
}

/* Solvers are installed among the system's programs too. But they use its library of mathematics,
 * which few utilities do. */
static bool is_utility(const char *path)
{
    bool has_mathematics = false;
    loaded_hold(look_for_mathematics, &has_mathematics);
    return text_starts_with_any(path, WORDS("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")) &&
           (!has_mathematics ||
            text_is_any(path_base(path), WORDS("awk", "gawk", "mawk", "find", "perl", "jq", "lua",
                                               "tclsh", "ssh", "rsync")));
}

/* The shell of `srun --pty` has the variables of a step, but what it starts is on its own. */
static bool is_one_of_several_ranks(void)
{
    return launch_has_other_ranks() &&
           (!*variable("SLURM_PTY_PORT") || *variable("OMPI_COMM_WORLD_SIZE") ||
            *variable("MPI_LOCALNRANKS"));
}

static void remove_run(const struct run *run)
{
    remove_tree(run_file(run, RUN_RANKS).text);
    unlink(run_file(run, RUN_MARKER).text);
    rmdir(run->folder.text);
}

/* The run's marker tells whether the word in the environment still holds. */
static bool belongs_to_recorded_program(void)
{
    char *key;
    const pid_t chosen = (pid_t)strtol(variable(CHOSEN_VARIABLE), &key, 10);
    const char *folder = chosen && *key ? strchr(++key, ' ') : NULL;
    if (!folder)
        return false;
    struct path marker;
    const struct run run = {.folder = path_format("%s", folder + 1)};
    file_read_start(run_file(&run, RUN_MARKER).text, marker.text, sizeof marker.text);
    const struct path wanted =
        run_marker_text(1, path_format("%.*s", (int)(folder - key), key).text);
    if (strcmp(marker.text, wanted.text) != 0)
        return false;
    if (chosen == getpid() && time_ns(CLOCK_PROCESS_CPUTIME_ID) < MAX_LAUNCHER_CPU_NS)
        remove_run(&run);
    return chosen != getpid();
}

bool serial_chooses_this_process(void)
{
    struct path program;
    if (is_one_of_several_ranks() || belongs_to_recorded_program() ||
        !realpath("/proc/self/exe", program.text) || passes_work_on(path_base(program.text)))
        return false;
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    return (started_as && strcmp(started_as, variable(PROGRAM_VARIABLE)) == 0) ||
           !is_utility(program.text);
}

void serial_note_choice(const struct run *run, const struct job *job)
{
    setenv(CHOSEN_VARIABLE, path_format("%d %s %s", getpid(), job->key, run->folder.text).text,
           true);
}
