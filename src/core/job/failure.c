#include "core/job/failure.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/process/state.h"

#define FEW_RANKS 64

static struct path marker, warned;
static bool watching, failed;

void failures_watch(const struct run *run)
{
    if (run) {
        marker = run_file(run, RUN_MARKER);
        warned = run_file(run, RUN_WARNED);
    }
    PUBLISH(watching, run != NULL);
}

bool failures_seen(void)
{
    return PUBLISHED(failed);
}

/* Neither takes a block, so they work on a full disk. In doubt, the rank speaks. */
static bool is_first_to_fail(void)
{
    return link(marker.text, warned.text) == 0 ||
           (errno != EEXIST && (mknod(warned.text, S_IFREG | 0666, 0) == 0 || errno != EEXIST));
}

void recording_fail(const char *reason)
{
    SHIELD;
    set_recording(false);
    if (PUBLISHED(watching) && !__atomic_exchange_n(&failed, true, __ATOMIC_ACQ_REL) &&
        is_first_to_fail())
        complain("%s. Recording stops here, and the job runs on.", reason);
}

/* An abstract socket's name belongs to one process of a node, needs no disk, and ends with that
 * process. Nothing listens on it. */
bool failure_is_mine_to_tell(const struct job *job, uint32_t rank)
{
    if (rank >= FEW_RANKS && rank & (rank - 1))
        return false;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "mpiprof-%s", job->key);
    const int token = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (token < 0)
        return rank == 0;
    if (bind(token, (const struct sockaddr *)&name, sizeof name) == 0)
        return true;
    const bool taken = errno == EADDRINUSE;
    close(token);
    return !taken && rank == 0;
}
