/* Whole-file operations. Those without a `struct error` return -1 and leave errno. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "util/buffer.h"
#include "util/common.h"
#include "util/error.h"

/* Above the numbers that scripts choose. */
#define FIRST_OWN_DESCRIPTOR 300

/* A path that can be returned by value. One that is too long is left empty. */
struct path {
    char text[PATH_MAX];
};

struct path path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What follows the last slash. */
const char *path_base(const char *path);

/* The path without the slashes at its end, unless it is the root. */
struct path path_trimmed(const char *path);

/* The path from the root, with its links left as they are. */
struct path path_absolute(const char *path);

/* The folder that holds the entry. */
struct path path_parent(const char *path);

/* The path with an ending that no other process gives it. */
struct path path_draft(const char *path);

/* The type of a descriptor that is closed at the end of its block, which keeps errno. It may be
 * negative. */
#define SCOPED_FILE __attribute__((cleanup(file_close))) const int
void file_close(const int *descriptor);

/* Loops over a folder's entries, if it can be read. Leaving the loop keeps errno. */
#define FOLDER_EACH(entry, path)                                                                   \
    for (DIR * folder_ __attribute__((cleanup(folder_close))) = opendir(path), *once_ = folder_;   \
         once_; once_ = NULL)                                                                      \
        for (const struct dirent *(entry); ((entry) = readdir(folder_));)
void folder_close(DIR *const *folder);

/* When the file was last written, on the real-time clock. */
static inline int64_t modified_ns(const struct stat *status)
{
    const int64_t most_s = INT64_MAX / NS_PER_S - 1;
    return MIN(MAX(status->st_mtim.tv_sec, 0), most_s) * NS_PER_S + status->st_mtim.tv_nsec;
}

/* Past RLIMIT_FSIZE the kernel would end the process with a signal. False, with EFBIG, there. */
bool file_may_reach(uint64_t bytes);

/* What the functions here have moved in this process, and what others have added to that. */
struct file_traffic {
    uint64_t read_bytes, written_bytes;
};

struct file_traffic file_traffic(void);

/* Takes what a call of `write` returned, and passes it on. */
ssize_t file_count_written(ssize_t count);

int write_fully(int descriptor, const void *data, size_t size);

/* The same, for a descriptor that is the application's: a closed pipe or a limit on file size is
 * only a failure, and raises no signal. */
int write_quietly(int descriptor, const void *data, size_t size);

/* Prints "mpiprof: " and one line to standard error, in a single such write. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for each line of a text, all of which end in a newline. */
void complain_of_each(const char *lines);

/* Moves a descriptor that is to stay open above those which a program expects to get, if there is
 * room. Returns its number. */
int descriptor_move_aside(int descriptor);

int write_fully_at(int descriptor, const void *data, size_t size, uint64_t offset);

/* Fails with ENODATA where the file ends too soon. */
int read_fully_at(int descriptor, void *data, size_t size, uint64_t offset);

/* Appends all that can be read. */
int read_to_end(int descriptor, struct buffer *contents);
int file_read(const char *path, struct buffer *contents);

/* Reads as much of a file as fits, without allocating. The text is empty after a failure. */
const char *file_read_start(const char *path, char *text, size_t size);

/* Readers see the old contents or the new, never a part. */
int file_replace(const char *path, const void *data, size_t size, struct error *error);

/* The same, for contents that `write` makes piece by piece. It returns -1 and leaves errno. */
typedef int file_writer(int descriptor, const void *context);
int file_replace_by(const char *path, file_writer *write, const void *context, struct error *error);

/* Of all who try, on any node, one creates the file, whole. The others fail with EEXIST. */
int file_create_once(const char *path, const char *text);

/* As `mkdir -p`. */
int make_folders(const char *path);

/* As `rm -r`. */
int remove_tree(const char *path);
