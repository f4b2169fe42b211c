#include "util/program.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

bool program_find_in(const char *folders, const char *name, struct path *path)
{
    for (const char *next = folders;; next++) {
        const int length = (int)strcspn(next, ":");
        *path = path_format("%.*s%s/%s", length, next, length ? "" : ".", name);
        if (is_program(path->text))
            return true;
        next += length;
        if (!*next)
            return false;
    }
}

bool program_find(const char *name, struct path *path)
{
    *path = path_format("%s", name);
    if (strchr(name, '/'))
        return is_program(path->text);
    const char *folders = getenv("PATH");
    if (program_find_in(folders ? folders : "/bin:/usr/bin", name, path))
        return true;
    *path = path_format("./%s", name);
    const bool is_here = is_program(path->text);
    errno = ENOENT;
    return is_here;
}

/* The loader itself has no interpreter either, but does have a name. */
static bool is_static(const char *path)
{
    SCOPED_FILE file = open(path, O_RDONLY | O_CLOEXEC);
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    bool lacks_loader = read_fully_at(file, &header, sizeof header, 0) == 0 &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                        header.e_phentsize == sizeof segment;
    for (size_t i = 0; lacks_loader && i < header.e_phnum; i++)
        lacks_loader = read_fully_at(file, &segment, sizeof segment,
                                     header.e_phoff + i * sizeof segment) == 0 &&
                       segment.p_type != PT_INTERP;
    return lacks_loader && strncmp(path_base(path), "ld-", 3) != 0;
}

bool program_is_privileged(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

const char *program_obstacle(const char *path)
{
    if (is_static(path))
        return "is linked statically, so it cannot be profiled; only programs that it starts can. "
               "Link it again, without -static";
    return program_is_privileged(path)
               ? "is set-user-ID or set-group-ID, so it cannot be profiled. Run a "
                 "copy without that bit"
               : NULL;
}

bool program_mentions(const char *path, const char *text)
{
    struct stat status = {0};
    SCOPED_FILE program = open(path, O_RDONLY | O_CLOEXEC);
    fstat(program, &status);
    const size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, program, 0);
    if (bytes == MAP_FAILED)
        return false;
    const bool found = memmem(bytes, size, text, strlen(text));
    munmap(bytes, size);
    return found;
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
