#include "util/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    errno = EACCES;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool program_find(const char *name, struct path *path)
{
    *path = path_format("%s", name);
    if (strchr(name, '/'))
        return is_program(path->text);
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : "/bin:/usr/bin";; next++) {
        const int length = (int)strcspn(next, ":");
        *path = path_format("%.*s%s/%s", length, next, length ? "" : ".", name);
        if (is_program(path->text))
            return true;
        next += length;
        if (!*next)
            break;
    }
    *path = path_format("./%s", name);
    const bool is_here = is_program(path->text);
    errno = ENOENT;
    return is_here;
}

int program_explain_failure(const char *name, struct error *error)
{
    const int cause = errno;
    const char *ending = strrchr(name, '.');
    if (ending && strcmp(ending, ".py") == 0 && access(name, R_OK) == 0 && !is_program(name))
        return error_set(error, "%s is not executable; write python3 %s", name, name);
    errno = cause;
    return error_set_errno(error, "cannot run %s", name);
}
