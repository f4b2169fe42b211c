#include "core/job/job.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/job/launch_id.h"
#include "core/job/scheduler.h"
#include "util/command_line.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/launch.h"
#include "util/memory.h"
#include "util/text.h"

#define VERSION_LETTERS "0123456789."

/* With or without a version. */
static bool is_interpreter(const char *name)
{
    const size_t length = strcspn(name, VERSION_LETTERS);
    return !name[length + strspn(name + length, VERSION_LETTERS)] &&
           text_is_any(path_format("%.*s", (int)length, name).text,
                       WORDS("python", "pypy", "julia", "perl", "ruby", "tclsh"));
}

/* For an interpreter, the script. */
static const char *program_name(struct cursor arguments)
{
    const char *program = path_base(cursor_text(&arguments));
    /* Rscript starts R with its script in an option. */
    while (strcmp(program, "R") == 0 && arguments.left) {
        const char *argument = cursor_text(&arguments);
        if (text_starts_with(argument, "--file="))
            return path_base(argument + strlen("--file="));
    }
    while (is_interpreter(program) && arguments.left) {
        const char *argument = cursor_text(&arguments);
        if (text_is_any(argument, WORDS("-c", "-e")))
            break;
        if (text_is_any(argument, WORDS("-W", "-X")))
            cursor_text(&arguments);
        else if (argument[0] != '-' && strcmp(argument, "mpi4py") != 0)
            return path_base(argument);
    }
    return *program ? program : "program";
}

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
    SCOPED(buffer) arguments = {0};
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
    return job;
}
