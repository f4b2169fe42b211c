#include "util/launch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/common.h"

const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* Slurm's goes last, since the ranks of another launcher inherit it from the job script. */
bool is_first_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",       "PMIX_RANK",
                                        "PALS_RANKID",          "FLUX_TASK_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *rank = getenv(names[i]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

/* Under Slurm the batch script has SLURM_PROCID too, but only a step has a number of tasks. */
bool launch_has_other_ranks(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size)
            return strtol(size, NULL, 10) > 1;
    }
    return getenv("PMIX_RANK") || getenv("PMI_RANK");
}

bool terminal_can_draw(int descriptor)
{
    return isatty(descriptor) && getenv("TERM") && strcmp(variable("TERM"), "dumb") != 0;
}

bool terminal_takes_colour(int descriptor)
{
    return terminal_can_draw(descriptor) && !*variable("NO_COLOR");
}
