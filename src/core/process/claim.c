#include "core/process/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/timing.h"

#define MOST_SIBLINGS 10000
#define SEARCH_AFTER_NS (50 * NS_PER_MS)

enum {
    TAKEN = -2
}; /* Beside a descriptor, and -1 for a failure. */

struct claim {
    struct run *run;
    uint32_t rank;
    struct path marker;
    struct verdict *refusal;
};

int64_t claim_patience_ns(uint32_t ranks)
{
    return 3 * NS_PER_S + LESSER(ranks * (20 * NS_PER_MS), 27 * NS_PER_S);
}

void claim_pause(int64_t waited_ns)
{
    sleep_ns(LESSER(GREATER(waited_ns / 10, 200 * NS_PER_US), 500 * NS_PER_MS));
}

static bool has_file(const struct run *run, const char *name)
{
    return access(run_file(run, name).text, F_OK) == 0;
}

/* Creates the stream if the folder is this job's. */
static int join(const struct claim *claim)
{
    struct path marker;
    file_read_start(run_file(claim->run, RUN_MARKER).text, marker.text, sizeof marker.text);
    if (strcmp(marker.text, claim->marker.text) != 0)
        return TAKEN;
    if (make_folders(run_rank_folder(claim->run, claim->rank).text) < 0)
        return -1;
    const struct path stream = run_rank_file(claim->run, claim->rank, RANK_STREAM);
    if (claim->refusal && access(stream.text, F_OK) < 0 &&
        verdict_refuse(claim->run, claim->refusal) < 0)
        return -1;
    int descriptor = open(stream.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor < 0 && errno == EEXIST ? TAKEN : descriptor;
}

static int found_or_join(const struct claim *claim)
{
    const struct run *run = claim->run;
    if (!has_file(run, RUN_MARKER)) {
        if (has_file(run, RUN_SUMMARY_TEXT) || has_file(run, RUN_SUMMARY_JSON) ||
            has_file(run, RUN_CLOCKS) || has_file(run, RUN_SYMBOLS))
            return TAKEN;
        if (make_folders(run->folder.text) < 0 ||
            (file_create_once(run_file(run, RUN_MARKER).text, claim->marker.text) < 0 &&
             errno != EEXIST))
            return -1;
    }
    return join(claim);
}

static int take_first_free(const struct claim *claim, const char *name)
{
    int descriptor = TAKEN;
    for (int sibling = 0; descriptor == TAKEN && sibling < MOST_SIBLINGS; sibling++) {
        claim->run->folder =
            sibling ? path_format("%s.%d", name, sibling) : path_format("%s", name);
        descriptor = found_or_join(claim);
    }
    if (descriptor == TAKEN)
        errno = EEXIST;
    return descriptor;
}

static int join_any(const struct claim *claim)
{
    glob_t folders = {0};
    int descriptor = TAKEN;
    glob("*.mpiprof*", GLOB_NOSORT, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc && descriptor == TAKEN; i++) {
        claim->run->folder = path_format("%s", folders.gl_pathv[i]);
        descriptor = join(claim);
    }
    globfree(&folders);
    return descriptor;
}

/* The default name is rank 0's to choose, since other ranks may run another program. */
static int follow_rank_zero(const struct claim *claim, const char *name)
{
    int descriptor = TAKEN;
    int64_t start_ns = monotonic_ns();
    for (int64_t waited_ns = 0; waited_ns < claim_patience_ns(claim->run->ranks);
         waited_ns = monotonic_ns() - start_ns) {
        claim->run->folder = path_format("%s", name);
        descriptor = join(claim);
        if (descriptor == TAKEN && waited_ns > SEARCH_AFTER_NS)
            descriptor = join_any(claim);
        if (descriptor != TAKEN)
            break;
        claim_pause(waited_ns);
    }
    return descriptor;
}

/* "." has no sibling called "..1". */
static struct path folder_name(const char *wanted, const struct job *job)
{
    if (!*wanted)
        return path_format("%s-%s.mpiprof", job->program, job->id);
    struct path name;
    bool only_dots = strspn(path_base(wanted), ".") == strlen(path_base(wanted));
    return only_dots && realpath(wanted, name.text) ? name : path_format("%s", wanted);
}

int claim_run(struct run *run, uint32_t rank, const struct job *job, const char *wanted,
              struct verdict *refusal, struct error *error)
{
    struct claim claim = {run, rank, run_marker_text(run->ranks, job->key), refusal};
    struct path name = folder_name(wanted, job);
    int descriptor = TAKEN;
    if (!*wanted && rank != 0 && access(".", W_OK) == 0)
        descriptor = follow_rank_zero(&claim, name.text);
    if (descriptor == TAKEN)
        descriptor = take_first_free(&claim, name.text);
    if (descriptor < 0)
        return error_set_errno(error, "cannot write %s", run->folder.text);
    struct path absolute;
    if (realpath(run->folder.text, absolute.text))
        run->folder = absolute;
    return descriptor;
}
