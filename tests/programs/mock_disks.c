/* Preloaded behind the profiler, to stand in for file systems that this machine lacks.
 *
 * DISKS lists entries such as `/folder:6969:4096`, with spaces: a folder, the magic number of its
 * file system, and how many bytes each of its files can hold, or 0 for any number. A file beyond
 * that is refused by the write, or on NFS only by the next sync or close. With DISK_FAILS_AT_CLOSE,
 * only by the close. DISK_MEMINFO replaces /proc/meminfo.
 *
 * Each operation on a file in these folders is a line of DISK_LOG: its name, the monotonic time,
 * and the path. */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define NFS 0x6969

struct disk {
    long magic; /* Zero for a real one. */
    off_t max_bytes;
};

/* The first entry that fits. */
static struct disk disk_of(const char *path)
{
    const char *entry = getenv("DISKS");
    for (char *end; entry && *entry; entry = end + strspn(end, " ")) {
        const size_t length = strcspn(entry, ":");
        struct disk disk = {strtol(entry + length + 1, &end, 16)};
        disk.max_bytes = strtol(end + 1, &end, 10);
        if (strncmp(path, entry, length) == 0 && (!path[length] || path[length] == '/'))
            return disk;
    }
    return (struct disk){0};
}

static struct disk note(const char *operation, int descriptor)
{
    const int cause = errno;
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const bool is_ours = readlink(link, path, sizeof path - 1) > 0 && !strstr(path, "/ompi.");
    const struct disk disk = is_ours ? disk_of(path) : (struct disk){0};
    const char *name = getenv("DISK_LOG");
    if (disk.magic && name) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        const int log = openat(AT_FDCWD, name, O_WRONLY | O_CREAT | O_APPEND, 0666);
        dprintf(log, "%s %ld.%09ld %s\n", operation, now.tv_sec, now.tv_nsec, path);
        syscall(SYS_close, log);
    }
    errno = cause;
    return disk;
}

/* What the server refuses is cut off. */
static bool is_refused_late(struct disk disk, int descriptor)
{
    struct stat status;
    const bool refused = disk.magic == NFS && disk.max_bytes && fstat(descriptor, &status) == 0 &&
                         status.st_size > disk.max_bytes &&
                         ftruncate(descriptor, disk.max_bytes) == 0;
    if (refused)
        errno = EDQUOT;
    return refused;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int statfs(const char *path, struct statfs *status)
{
    char real[PATH_MAX];
    const int result = (int)syscall(SYS_statfs, path, status);
    if (result == 0 && realpath(path, real) && disk_of(real).magic)
        status->f_type = disk_of(real).magic;
    return result;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    const char *memory = strcmp(path, "/proc/meminfo") == 0 ? getenv("DISK_MEMINFO") : NULL;
    const int descriptor = openat(AT_FDCWD, memory ? memory : path, flags, mode);
    note("open", descriptor);
    return descriptor;
}

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    const struct disk disk = note("write", descriptor);
    if (disk.magic == NFS || !disk.max_bytes || offset + (off_t)size <= disk.max_bytes)
        return syscall(SYS_pwrite64, descriptor, data, size, offset);
    errno = ENOSPC;
    return -1;
}

int fdatasync(int descriptor)
{
    const struct disk disk = note("sync", descriptor);
    return !getenv("DISK_FAILS_AT_CLOSE") && is_refused_late(disk, descriptor) ? -1 : 0;
}

int fsync(int descriptor)
{
    return fdatasync(descriptor);
}

int close(int descriptor)
{
    int (*const real)(int) = (int (*)(int))dlsym(RTLD_NEXT, "close");
    const bool refused = is_refused_late(note("close", descriptor), descriptor);
    const int result = real(descriptor);
    if (refused)
        errno = EDQUOT;
    return refused ? -1 : result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
