#include "cli/launcher.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/adapters.h"
#include "util/common.h"
#include "util/launch.h"
#include "util/program.h"
#include "util/text.h"

/* What a shell of `srun --pty` starts has the step's variables too, but is not one of its tasks. */
static bool is_inside_slurm_task(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS") || getenv("FLUX_TASK_RANK"))
        return false; /* Another launcher has come between. */
    const char *task = getenv("SLURM_TASK_PID");
    if (!task)
        return getenv("SLURM_PTY_PORT");
    return getenv("SLURM_STEP_NUM_TASKS") && strtol(task, NULL, 10) != getpid();
}

bool is_launched(void)
{
    return !is_inside_slurm_task() && launch_has_other_ranks();
}

/* Only Open MPI's launcher sets OMPI_COMM_WORLD_SIZE, and from version 5 on OMPI_VERSION. Others
 * speak PMI, as MPICH does, or PMIx, as either may. Zero if the adapter will not do. */
static int fitness(const struct adapter *adapter)
{
    const char *name = "Open MPI ";
    const char *version = getenv("OMPI_VERSION");
    const bool is_open_mpi = strncmp(adapter->description, name, strlen(name)) == 0;
    if (!getenv("OMPI_COMM_WORLD_SIZE"))
        return getenv("PMIX_RANK") ? 1 + is_open_mpi : !is_open_mpi;
    const long major = is_open_mpi ? strtol(adapter->description + strlen(name), NULL, 10) : 0;
    return version ? major == strtol(version, NULL, 10) : major && major < 5;
}

/* The one whose MPI can join the job that this process is in. NULL if there is none. */
static const struct adapter *launcher_adapter(const struct adapters *adapters)
{
    const struct adapter *best = NULL;
    ARRAY_EACH (const struct adapter, adapter, &adapters->list)
        if (fitness(adapter) > (best ? fitness(best) : 0))
            best = adapter;
    return best;
}

/* Also with an ending, as in mpiexec.hydra and mpirun.openmpi. A script may be anything. */
bool is_launcher(const char *program)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "srun",       "orterun", "prterun",
                                            "aprun",  "jsrun",   "mpirun_rsh", "ibrun",   NULL};
    const char *name = path_base(program);
    return text_is_any(path_format("%.*s", (int)strcspn(name, "."), name).text, launchers) &&
           !strstr(name, ".sh");
}

enum {
    UNKNOWN_OPTION = -1
};

/* How many of the words after a launcher's option are its values. Only those options are listed
 * that are often next to a word which could be a program, such as `node` or `ssh`. */
static int values_of(const char *option)
{
    static const char *const lists[][32] = {
        {"oversubscribe", "allow-run-as-root", "use-hwthread-cpus", "report-bindings", "tag-output",
         "exclusive", "overlap", "unbuffered", "label", "l", "verbose", "v"},
        {"map-by",    "rank-by",   "bind-to",     "H",   "host",       "hosts", "p",
         "partition", "J",         "job-name",    "qos", "A",          "w",     "account",
         "launcher",  "bootstrap", "reservation", "C",   "constraint", "x"},
        {"mca", "gmca", "prtemca", "pmixmca", "genv", "env"},
    };
    const char *name = option + strspn(option, "-");
    if (!*name || strchr(name, '=') || (name == option + 1 && isdigit((unsigned char)name[1])))
        return 0;
    for (int values = 0; values < (int)COUNT_OF(lists); values++)
        if (text_is_any(name, lists[values]))
            return values;
    return UNKNOWN_OPTION;
}

/* Where the program is, among the words after a launcher's name or a colon. NULL unless certain. */
static char *const *find_program(char *const *words)
{
    struct path found;
    while (*words && **words == '-') {
        int values = values_of(*words++);
        if (values == UNKNOWN_OPTION && *words && program_find(*words, &found))
            return NULL;
        if (values == UNKNOWN_OPTION)
            values = *words && **words != '-';
        for (; values && *words; values--)
            words++;
    }
    return *words && program_find(*words, &found) ? words : NULL;
}

void line_with_command(char *const *words, const char *inserted, struct buffer *out)
{
    const char *launcher = *words;
    char *const *program = find_program(words + 1);
    text_as_shell_word(*words, out);
    while (program && *++words) {
        if (words == program && strcmp(path_base(*words), "mpiprof") != 0)
            buffer_format(out, " %s", inserted);
        buffer_format(out, " ");
        text_as_shell_word(*words, out);
        if (strcmp(*words, ":") == 0)
            program = find_program(words + 1);
    }
    if (!program) {
        buffer_clear(out);
        buffer_format(out, "%s ... %s PROGRAM", launcher, inserted);
    }
}

void launcher_become_helper(const char **words, struct error *error)
{
    SCOPED(adapters) adapters = adapters_read();
    const struct adapter *adapter = launcher_adapter(&adapters);
    if (adapter) {
        const struct path helper = path_format("%s/" ADAPTER_MERGE, adapter->folder);
        words[0] = helper.text;
        execv(helper.text, (char *const *)words);
        words[0] = NULL;
        error_set_errno(error, "cannot run %s", helper.text);
    } else {
        error_set(error,
                  "this mpiprof was built without %s, so its ranks cannot work together; run "
                  "it without a launcher",
                  adapters.list.count ? "this launcher's MPI" : "MPI");
    }
}
