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

bool terminal_can_draw(int descriptor)
{
    return isatty(descriptor) && getenv("TERM") && strcmp(variable("TERM"), "dumb") != 0;
}

bool terminal_takes_colour(int descriptor)
{
    return terminal_can_draw(descriptor) && !*variable("NO_COLOR");
}
