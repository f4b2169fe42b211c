#include "core/stream/rank_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/ownership.h"

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

static bool may_go(const char *path, const char *magic)
{
    struct stat status;
    char start[16];
    return (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) ||
           (is_own(path, S_IFREG) &&
            strncmp(file_read_start(path, start, sizeof start), magic, strlen(magic)) == 0);
}

int rank_file_create(const char *path, const char *magic)
{
    const int descriptor = create(path);
    if (descriptor >= 0 || errno != EEXIST)
        return descriptor;
    if (may_go(path, magic))
        unlink(path);
    return create(path);
}
