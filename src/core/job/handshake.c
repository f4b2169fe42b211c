#include "core/job/handshake.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file_system.h"
#include "util/timing.h"

#define YES "every rank has the library\n"
#define NO "not every rank has the library\n"

int64_t handshake_patience_ns(uint32_t ranks)
{
    return 3 * NS_PER_S + MIN(ranks * (20 * NS_PER_MS), 27 * NS_PER_S);
}

void handshake_pause(int64_t waited_ns)
{
    sleep_ns(MIN(MAX(waited_ns / 10, 200 * NS_PER_US), 500 * NS_PER_MS));
}

static uint32_t count_streams(const struct run *run, uint32_t first_rank)
{
    uint32_t count = 0;
    FOLDER_EACH (entry, run_rank_folder(run, first_rank).text)
        count += strcmp(strchrnul(entry->d_name, '.'), "." RANK_STREAM) == 0;
    return count;
}

_Static_assert(sizeof YES != sizeof NO, "the size tells them apart");

/* A rank that failed to read a "yes" would leave the others waiting. So the answer is read from the
 * file's size, which takes neither memory nor a descriptor. */
static bool read_handshake(const struct run *run, bool *everyone)
{
    folder_refresh(run->folder.text);
    struct stat status;
    bool found = stat(run_file(run, RUN_HANDSHAKE).text, &status) == 0;
    *everyone = found && status.st_size == sizeof YES - 1;
    return found;
}

static bool wait_for_all_streams(const struct run *run)
{
    uint32_t whole = 0; /* The ranks of the folders that are complete. */
    uint32_t seen = 0;
    int64_t progress_ns = monotonic_ns();
    while (whole < run->ranks) {
        uint32_t count = whole + count_streams(run, whole);
        if (count > seen)
            progress_ns = monotonic_ns();
        seen = count;
        int64_t waited_ns = monotonic_ns() - progress_ns;
        if (count == MIN(run->ranks, whole + RANKS_PER_FOLDER))
            whole = count;
        else if (waited_ns > handshake_patience_ns(run->ranks))
            return false;
        else
            handshake_pause(waited_ns);
    }
    return true;
}

/* If rank 0 has a stream it is sure to answer, so the others wait much longer for it. */
static bool wait_for_handshake(const struct run *run, bool *everyone)
{
    int64_t start_ns = monotonic_ns();
    while (!read_handshake(run, everyone)) {
        int64_t waited_ns = monotonic_ns() - start_ns;
        int64_t patience_ns = handshake_patience_ns(run->ranks);
        if (waited_ns > patience_ns &&
            (waited_ns > 4 * patience_ns || access(run_rank_file(run, 0, RANK_STREAM).text, F_OK)))
            return false;
        handshake_pause(waited_ns);
    }
    return true;
}

struct handshake handshake_reach(const struct run *run, uint32_t rank, struct error *error)
{
    struct handshake handshake = {0};
    if (rank != 0 && wait_for_handshake(run, &handshake.everyone))
        return handshake;
    bool everyone = rank == 0 && wait_for_all_streams(run);
    if (file_create_once(run_file(run, RUN_HANDSHAKE).text, everyone ? YES : NO) == 0)
        return (struct handshake){.everyone = everyone, .ours = true};
    const int cause = errno;
    if (cause == EEXIST ? wait_for_handshake(run, &handshake.everyone)
                        : read_handshake(run, &handshake.everyone))
        return handshake;
    errno = cause;
    error_set_errno(error, "cannot write %s", run->folder.text);
    unlink(run_rank_file(run, rank, RANK_STREAM).text);
    return handshake;
}

int handshake_refuse(const struct run *run, struct handshake *handshake)
{
    *handshake =
        (struct handshake){.ours = file_create_once(run_file(run, RUN_HANDSHAKE).text, NO) == 0};
    return handshake->ours || errno == EEXIST ? 0 : -1;
}

void handshake_remove(const struct run *run)
{
    unlink(run_file(run, RUN_HANDSHAKE).text);
}
