#include "core/job/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file_system.h"
#include "util/hash.h"
#include "util/ownership.h"
#include "util/timing.h"

#define MAX_SIBLINGS 10000

/* Rank 0 may run another program. Later still, a rank allows that it knows of another job id. */
#define SEARCH_AFTER_NS (50 * NS_PER_MS)
#define WIDEN_AFTER_NS NS_PER_S

/* Beside a descriptor, and -1 for a failure. */
enum {
    TAKEN = -2,
    UNMARKED = -3 /* It may yet become this job's. */
};

struct claim {
    struct run *run;
    uint32_t rank;
    const struct job *job;
    struct path marker;
    struct handshake *refusal;
    struct table rejected; /* The hashes of the folders that hold other runs. */
};

static bool has_file(const struct run *run, const char *name)
{
    struct stat status;
    return lstat(run_file(run, name).text, &status) == 0;
}

/* Empty if there is none, also after a fresh look. */
static struct path read_marker(const struct run *run)
{
    struct path found;
    const struct path marker = run_file(run, RUN_MARKER);
    if (!*file_read_start(marker.text, found.text, sizeof found.text)) {
        folder_refresh(run->folder.text);
        file_read_start(marker.text, found.text, sizeof found.text);
    }
    return found;
}

static int make_own_folder(const char *path)
{
    if (mkdir(path, 0777) < 0 && errno != EEXIST)
        return -1;
    return is_own(path, S_IFDIR) ? 0 : TAKEN;
}

/* Creates the stream if the folder is this job's. */
static int join(const struct claim *claim)
{
    const struct run *run = claim->run;
    const struct path marker = read_marker(run);
    if (!*marker.text)
        return UNMARKED;
    if (strcmp(marker.text, claim->marker.text) != 0 || !folder_is_trusted(run->folder.text) ||
        !is_own(run_file(run, RUN_MARKER).text, S_IFREG))
        return TAKEN;
    int status = make_own_folder(run_file(run, RUN_RANKS).text);
    status = status ? status : make_own_folder(run_rank_folder(run, claim->rank).text);
    if (status)
        return status;
    const struct path stream = run_rank_file(run, claim->rank, RANK_STREAM);
    if (claim->refusal && access(stream.text, F_OK) < 0 &&
        handshake_refuse(run, claim->refusal) < 0)
        return -1;
    int descriptor = open(stream.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor < 0 && errno == EEXIST ? TAKEN : descriptor;
}

/* Whether anything has a name that a run would use. Where another rank has just begun, the marker
 * is there too, since that comes first. */
static bool has_files_of_a_run(const struct run *run)
{
    static const char *const names[] = {RUN_FILES};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_file(run, names[i]))
            return true;
    return false;
}

static int create_or_join(const struct claim *claim)
{
    const struct run *run = claim->run;
    if (!has_files_of_a_run(run)) {
        /* If only the last step is suspect, a sibling will do. */
        const struct path beside = path_format("%s/any", path_parent(run->folder.text).text);
        if (!path_follow_trusted(beside.text, &(struct path){0}) ||
            make_folders(run->folder.text) < 0)
            return -1;
        if (!folder_is_trusted(run->folder.text))
            return access(run->folder.text, W_OK) < 0 ? -1 : TAKEN;
        if (file_create_once(run_file(run, RUN_MARKER).text, claim->marker.text) < 0 &&
            errno != EEXIST)
            return -1;
    }
    const int descriptor = join(claim);
    return descriptor == UNMARKED ? TAKEN : descriptor;
}

static int take_first_free(const struct claim *claim, const char *name)
{
    int descriptor = TAKEN;
    for (int sibling = 0; descriptor == TAKEN && sibling < MAX_SIBLINGS; sibling++) {
        claim->run->folder =
            sibling ? path_format("%s.%d", name, sibling) : path_format("%s", name);
        descriptor = create_or_join(claim);
    }
    if (descriptor == TAKEN)
        errno = EEXIST;
    return descriptor;
}

/* Each folder of another run is read once. */
static int try_folder(struct claim *claim, struct path folder)
{
    const uint64_t hash = hash_text(0, folder.text);
    if (table_find(&claim->rejected, &hash))
        return TAKEN;
    claim->run->folder = folder;
    const int descriptor = join(claim);
    if (descriptor == TAKEN)
        table_get(&claim->rejected, &hash);
    return descriptor == UNMARKED ? TAKEN : descriptor;
}

static int join_any(struct claim *claim, const char *ending)
{
    const char *parent = claim->job->start_folder;
    int descriptor = TAKEN;
    FOLDER_EACH (entry, parent)
        if (strstr(entry->d_name, ending) &&
            (descriptor = try_folder(claim, path_format("%s/%s", parent, entry->d_name))) != TAKEN)
            break;
    return descriptor;
}

/* A shell would take the brackets of an array's task for a pattern. */
static struct path default_ending(const struct job *job)
{
    struct path ending = path_format("-%.100s.mpiprof", job->id);
    char *kept = ending.text;
    for (const char *next = ending.text; *next; next++)
        if (*next != ']')
            *kept++ = (char)(*next == '[' || *next == '/' ? '_' : *next);
    *kept = '\0';
    return ending;
}

/* The default name is rank 0's to choose, since other ranks may run another program. */
static int follow_rank_zero(struct claim *claim, struct path name)
{
    int descriptor = TAKEN;
    int64_t start_ns = monotonic_ns();
    for (int64_t waited_ns = 0; waited_ns < handshake_patience_ns(claim->run->ranks);
         waited_ns = monotonic_ns() - start_ns) {
        descriptor = try_folder(claim, name);
        if (descriptor == TAKEN && waited_ns > SEARCH_AFTER_NS)
            descriptor = join_any(
                claim, waited_ns > WIDEN_AFTER_NS ? ".mpiprof" : default_ending(claim->job).text);
        if (descriptor != TAKEN)
            break;
        handshake_pause(waited_ns);
    }
    return descriptor;
}

/* "." has no sibling called "..1". */
static struct path first_choice(const struct job *job, const char *wanted)
{
    if (!*wanted)
        return path_format("%s/%s%s", job->start_folder, job->program, default_ending(job).text);
    const struct path name = *wanted == '/' ? path_format("%s", wanted)
                                            : path_format("%s/%s", job->start_folder, wanted);
    struct path real;
    bool only_dots = strspn(path_base(wanted), ".") == strlen(path_base(wanted));
    return only_dots && realpath(name.text, real.text) ? real : name;
}

const char *claim_obstacle(const struct run *run, const struct job *job, const char *wanted)
{
    const struct run first = {.folder = first_choice(job, wanted)};
    struct path real;
    if (!*wanted ||
        (realpath(first.folder.text, real.text) && strcmp(real.text, run->folder.text) == 0))
        return NULL;
    return has_file(&first, RUN_MARKER)
               ? "already holds a run"
               : "is another user's, is open to all, or has files under the names of a run";
}

struct path claim_shown(const struct job *job, const char *folder)
{
    const size_t length = strlen(job->start_folder);
    const bool below = strncmp(folder, job->start_folder, length) == 0 && folder[length] == '/';
    return path_format("%s", below ? folder + length + 1 : folder);
}

int claim_run(struct run *run, uint32_t rank, const struct job *job, const char *wanted,
              struct handshake *refusal, struct error *error)
{
    struct claim claim = {
        run, rank, job, run_marker_text(run->ranks, job->key), refusal, TABLE_OF(uint64_t, 1)};
    const struct path name = first_choice(job, wanted);
    int descriptor = TAKEN;
    if (!*wanted && rank != 0 && access(job->start_folder, W_OK) == 0)
        descriptor = follow_rank_zero(&claim, name);
    if (descriptor == TAKEN)
        descriptor = take_first_free(&claim, name.text);
    if (descriptor < 0)
        error_set_errno(error, "cannot write %s", claim_shown(job, run->folder.text).text);
    table_free(&claim.rejected);
    struct path absolute;
    if (descriptor >= 0 && realpath(run->folder.text, absolute.text))
        run->folder = absolute;
    return descriptor;
}
