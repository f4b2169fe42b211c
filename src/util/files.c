#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/hash.h"
#include "util/text.h"
#include "util/timing.h"

#define OPEN_FOLDERS 8

struct path path_format(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct path path_absolute(const char *path)
{
    struct path here;
    return *path != '/' && getcwd(here.text, sizeof here.text)
               ? path_format("%s/%s", here.text, path)
               : path_format("%s", path);
}

struct path path_trimmed(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return path_format("%.*s", (int)length, path);
}

struct path path_parent(const char *path)
{
    struct path entry = path_trimmed(path);
    return text_is_any(path_base(entry.text), WORDS(".", ".."))
               ? path_format("%s/..", entry.text)
               : path_format("%s", dirname(entry.text));
}

struct path path_draft(const char *path)
{
    const uint64_t thread = hash_word((uint64_t)getpid(), (uint64_t)(uintptr_t)&errno);
    return path_format("%s.%016" PRIx64, path,
                       hash_word(thread, (uint64_t)time_ns(CLOCK_REALTIME)));
}

void file_close(const int *descriptor)
{
    KEEP_ERRNO;
    if (*descriptor >= 0)
        close(*descriptor);
}

void folder_close(DIR *const *folder)
{
    KEEP_ERRNO;
    if (*folder)
        closedir(*folder);
}

bool file_may_reach(uint64_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || bytes <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static struct file_traffic traffic;

struct file_traffic file_traffic(void)
{
    return (struct file_traffic){PUBLISHED(traffic.read_bytes), PUBLISHED(traffic.written_bytes)};
}

ssize_t file_count_written(ssize_t count)
{
    __atomic_add_fetch(&traffic.written_bytes, MAX(count, 0), __ATOMIC_RELAXED);
    return count;
}

static ssize_t count_read(ssize_t count)
{
    __atomic_add_fetch(&traffic.read_bytes, MAX(count, 0), __ATOMIC_RELAXED);
    return count;
}

/* A negative offset means the descriptor's own position. */
static int write_from(int descriptor, const char *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            offset < 0 ? write(descriptor, data + done, size - done)
                       : pwrite(descriptor, data + done, size - done, offset + (off_t)done));
        if (file_count_written(count) <= 0)
            return -1;
        done += (size_t)count;
    }
    return 0;
}

int write_fully(int descriptor, const void *data, size_t size)
{
    return write_from(descriptor, data, size, -1);
}

int write_quietly(int descriptor, const void *data, size_t size)
{
    sigset_t raised;
    sigset_t before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    const int status = write_fully(descriptor, data, size);
    KEEP_ERRNO;
    if (status < 0 && (errno == EPIPE || errno == EFBIG)) {
        sigdelset(&raised, errno == EPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void complain(const char *format, ...)
{
    char line[2048] = "mpiprof: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    write_quietly(STDERR_FILENO, line, length);
}

void complain_of_each(const char *lines)
{
    for (const char *line = lines; *line; line = strchr(line, '\n') + 1)
        complain("%.*s", (int)strcspn(line, "\n"), line);
}

int descriptor_move_aside(int descriptor)
{
    KEEP_ERRNO;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    if (moved < 0)
        return descriptor;
    close(descriptor);
    return moved;
}

int write_fully_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    return file_may_reach(offset + size) ? write_from(descriptor, data, size, (off_t)offset) : -1;
}

int read_fully_at(int descriptor, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (count_read(count) == 0)
            errno = ENODATA;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}

int read_to_end(int descriptor, struct buffer *contents)
{
    enum {
        STEP_BYTES = 16384
    };
    for (uint8_t *room; (room = buffer_reserve(contents, STEP_BYTES));) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, room, STEP_BYTES));
        if (count_read(count) <= 0)
            return (int)count;
        contents->size += (size_t)count;
    }
    return -1;
}

int file_read(const char *path, struct buffer *contents)
{
    SCOPED_FILE descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? -1 : read_to_end(descriptor, contents);
}

const char *file_read_start(const char *path, char *text, size_t size)
{
    SCOPED_FILE descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t count = descriptor < 0 ? 0 : TEMP_FAILURE_RETRY(read(descriptor, text, size - 1));
    text[count_read(count) > 0 ? count : 0] = '\0';
    return text;
}

/* Writes a draft beside `path`, has `publish` give it that name, and removes the draft. */
static int write_through_draft(const char *path, file_writer *write, const void *context,
                               int (*publish)(const char *draft, const char *path))
{
    const struct path draft = path_draft(path);
    int descriptor = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return -1;
    int status = write(descriptor, context);
    if (status < 0)
        file_close(&descriptor);
    else
        status = close(descriptor) < 0 ? -1 : publish(draft.text, path);
    KEEP_ERRNO;
    unlink(draft.text);
    return status;
}

int file_replace_by(const char *path, file_writer *write, const void *context, struct error *error)
{
    if (write_through_draft(path, write, context, rename) < 0)
        return error_set_errno(error, "cannot write %s", path);
    return 0;
}

static int write_bytes(int descriptor, const void *context)
{
    const struct cursor *bytes = context;
    return write_fully_at(descriptor, bytes->next, bytes->left, 0);
}

int file_replace(const char *path, const void *data, size_t size, struct error *error)
{
    return file_replace_by(path, write_bytes, &(struct cursor){data, size}, error);
}

/* Only link() is exclusive on NFS, and some other file systems have no links. */
static int name_if_free(const char *draft, const char *path)
{
    int status = link(draft, path);
    if (status < 0 && (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS))
        status = (int)syscall(SYS_renameat2, AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE);
    return status;
}

int file_create_once(const char *path, const char *text)
{
    return write_through_draft(path, write_bytes,
                               &(struct cursor){(const uint8_t *)text, strlen(text)}, name_if_free);
}

int make_folders(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !*path)
        return -1;
    struct path parent = path_format("%s", path);
    for (char *slash = strchr(parent.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(parent.text, 0777) < 0 && errno != EEXIST)
            return -1;
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int remove_tree(const char *path)
{
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
