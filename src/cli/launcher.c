#include "cli/launcher.h"

#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/program.h"
#include "util/text.h"

/* Under Slurm the batch script has SLURM_PROCID too, but only a step has a number of tasks. */
bool is_launched(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size)
            return strtol(size, NULL, 10) > 1;
    }
    return getenv("PMIX_RANK") || getenv("PMI_RANK");
}

static bool is_among(const char *word, size_t length, const char *const *list)
{
    for (; *list; list++)
        if (strlen(*list) == length && strncmp(*list, word, length) == 0)
            return true;
    return false;
}

/* Also with an ending, as in mpiexec.hydra and mpirun.openmpi. A script may be anything. */
bool is_launcher(const char *program)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "srun",       "orterun", "prterun",
                                            "aprun",  "jsrun",   "mpirun_rsh", "ibrun",   NULL};
    const char *name = path_base(program);
    return is_among(name, strcspn(name, "."), launchers) && !strstr(name, ".sh");
}

/* The values of these options are words that a program may be named too, such as `node`. */
static bool takes_a_name(const char *option)
{
    static const char *const options[] = {
        "map-by",   "rank-by", "bind-to", "H", "host", "hosts",   "p",        "partition", "J",
        "job-name", "q",       "qos",     "A", "w",    "account", "launcher", NULL};
    const char *name = option + strspn(option, "-");
    return name > option && is_among(name, strlen(name), options);
}

bool insert_before_programs(char *const *words, const char *inserted, struct buffer *out)
{
    bool any = false;
    bool is_due = true;
    text_as_shell_word(words[0], out);
    for (size_t i = 1; words[i]; i++) {
        struct path found;
        if (is_due && !takes_a_name(words[i - 1]) && program_find(words[i], &found)) {
            buffer_format(out, " %s", inserted);
            is_due = false;
            any = true;
        }
        is_due |= strcmp(words[i], ":") == 0;
        buffer_format(out, " ");
        text_as_shell_word(words[i], out);
    }
    return any;
}
