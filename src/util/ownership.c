#include "util/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINKS 40
#define START_BYTES 4096

/* How a folder that the user makes in `parent` comes out, if that is on `device`. */
static bool sample_folder(const char *parent, dev_t device, struct stat *sample)
{
    const struct path path = path_draft(path_format("%s/.mpiprof", parent).text);
    if (mkdir(path.text, ACCESSPERMS) < 0)
        return false;
    const bool seen = lstat(path.text, sample) == 0;
    rmdir(path.text);
    return seen && sample->st_dev == device;
}

/* A mount point, or a folder whose parent is closed to the user, is sampled from within. */
static bool sample_near(const char *path, const struct stat *status, struct stat *sample)
{
    return sample_folder(path_parent(path).text, status->st_dev, sample) ||
           (S_ISDIR(status->st_mode) && sample_folder(path, status->st_dev, sample));
}

static bool has_our_owner(const char *path, const struct stat *status)
{
    struct stat sample;
    return status->st_uid == geteuid() ||
           (sample_near(path, status, &sample) && sample.st_uid == status->st_uid);
}

bool is_own(const char *path, mode_t type)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return false;
    const bool own = (status.st_mode & S_IFMT) == type && has_our_owner(path, &status);
    if (!own)
        errno = EPERM;
    return own;
}

static bool link_is_trusted(const char *path, const struct stat *link, bool last)
{
    struct stat parent;
    if (link->st_uid == 0)
        return true;
    if (!last && stat(path_parent(path).text, &parent) == 0 &&
        (!(parent.st_mode & S_IWOTH) || parent.st_uid == link->st_uid))
        return true;
    return has_our_owner(path, link);
}

static bool target_is_trusted(const char *path, const struct stat *folder)
{
    struct stat sample;
    if (!S_ISDIR(folder->st_mode) || (folder->st_uid != 0 && !has_our_owner(path, folder)))
        return false;
    return (folder->st_mode & (S_IWOTH | S_ISVTX)) != S_IWOTH ||
           (sample_near(path, folder, &sample) && sample.st_mode & S_IWOTH);
}

/* Puts the link's target in its place, ahead of `rest`. Empty if that fails. */
static struct path follow(const char *link, const char *rest)
{
    struct path target = {0};
    if (readlink(link, target.text, sizeof target.text - 1) <= 0)
        return target;
    return target.text[0] == '/'
               ? path_format("%s%s", target.text, rest)
               : path_format("%s/%s%s", path_parent(link).text, target.text, rest);
}

bool path_follow_trusted(const char *path, struct path *plain)
{
    *plain = path_format("%s", path);
    for (size_t end = 0, links = 0; links <= MAX_LINKS;) {
        end += strspn(plain->text + end, "/");
        end += strcspn(plain->text + end, "/");
        const struct path step = path_format("%.*s", (int)end, plain->text);
        const char *rest = plain->text + end;
        const bool last = !rest[strspn(rest, "/.")] && !strstr(rest, "..");
        struct stat status;
        if (lstat(step.text, &status) < 0)
            return true;
        if (S_ISLNK(status.st_mode)) {
            if (!link_is_trusted(step.text, &status, last)) {
                errno = EPERM;
                return false;
            }
            *plain = follow(step.text, rest);
            end = 0;
            links++;
        } else if (last) {
            *plain = step;
            return true;
        }
    }
    *plain = path_format("%s", path); /* A loop, which the kernel will refuse. */
    return true;
}

bool folder_is_trusted(const char *path)
{
    struct path plain;
    struct stat status;
    if (!path_follow_trusted(path, &plain) || lstat(plain.text, &status) < 0)
        return false;
    const bool trusted = target_is_trusted(plain.text, &status);
    if (!trusted)
        errno = EPERM;
    return trusted;
}

/* If the name cannot even be looked up, writing fails too, and says why. */
bool file_is_replaceable(const char *path, file_recognizer *is_ours)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    SCOPED_FILE descriptor =
        is_own(path, S_IFREG) ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return errno == ENOENT;
    uint8_t start[START_BYTES + 1] = {0};
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, start, START_BYTES));
    return count == 0 || (count > 0 && is_ours((struct cursor){start, (size_t)count}));
}
