#include "output/common/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/common.h"
#include "util/ownership.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t held_signal;
static volatile int64_t *volatile watched_deadline_ns;

static void hold(int number)
{
    held_signal = number;
    *watched_deadline_ns = 0;
}

/* A signal that is ignored, as under nohup, stays so. */
static void handle_signals(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(stop_signals[i],
                      &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    }
}

static void release_signals(void)
{
    handle_signals(SIG_DFL);
    if (held_signal)
        raise(held_signal);
}

static bool is_empty_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        ;
    closedir(folder);
    return !entry;
}

/* It is private until it is whole, so that nobody can put a link where a format will write. */
static bool create(struct draft *draft, bool is_folder)
{
    draft->path = path_format("%s/.mpiprof-draft-XXXXXX", path_parent(draft->target.text).text);
    if (is_folder)
        return mkdtemp(draft->path.text);
    const int descriptor = mkostemp(draft->path.text, O_CLOEXEC);
    draft->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (descriptor >= 0 && !draft->file) {
        close(descriptor);
        unlink(draft->path.text);
    }
    return draft->file;
}

static void set_mode(const struct draft *draft)
{
    SCOPED_FILE descriptor = open(draft->path.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        fchmod(descriptor, draft->mode | (status.st_mode & S_ISGID));
}

/* For a pipe or a device. Should a file have taken its place by now, that is not touched. */
static int open_in_place(struct draft *draft, struct error *error)
{
    const int descriptor = open(draft->name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return error_set_errno(error, "cannot write %s", draft->name);
    errno = EEXIST;
    if (fstat(descriptor, &status) == 0 && !S_ISREG(status.st_mode))
        draft->file = fdopen(descriptor, "w");
    if (draft->file)
        return 0;
    error_set_errno(error, "cannot write %s", draft->name);
    close(descriptor);
    return -1;
}

/* Devices are everybody's, and a pipe without a name can only have been handed to this process. */
static int check(const char *target, struct path *plain, struct error *error)
{
    struct stat status;
    if (!path_follow_trusted(target, plain))
        return error_set(error, "cannot write %s: it leads through another user's link", target);
    if (lstat(plain->text, &status) < 0) {
        *plain = path_format("%s", target);
        const bool may_work = stat(target, &status) == 0
                                  ? !S_ISREG(status.st_mode)
                                  : access(path_parent(target).text, W_OK) == 0;
        return may_work ? 0 : error_set_errno(error, "cannot write %s", target);
    }
    if (S_ISCHR(status.st_mode) || is_own(plain->text, status.st_mode & S_IFMT))
        return 0;
    return error_set(error, "cannot write %s: it is another user's", target);
}

int draft_check(const char *target, struct error *error)
{
    return strcmp(target, "-") == 0 ? 0 : check(target, &(struct path){0}, error);
}

int draft_open(struct draft *draft, const char *target, bool is_folder, int64_t *deadline_ns,
               struct error *error)
{
    *draft = (struct draft){.name = target};
    signal(SIGXFSZ, SIG_IGN); /* So that the write fails, and says why. */
    if (!is_folder && strcmp(target, "-") == 0) {
        draft->name = "the output";
        draft->file = stdout;
        return 0;
    }
    if (check(target, &draft->target, error) < 0)
        return -1;
    struct stat earlier;
    bool exists = stat(target, &earlier) == 0;
    if (exists && is_folder && !is_empty_folder(target))
        return error_set(error, "%s exists already; remove it, or name a new folder", target);
    if (!is_folder && (exists ? !S_ISREG(earlier.st_mode) : !*path_base(target)))
        return open_in_place(draft, error);
    if (exists ? access(target, W_OK) < 0 : errno != ENOENT)
        return error_set_errno(error, "cannot write %s", target);

    const mode_t mask = umask(0);
    umask(mask);
    draft->mode =
        exists ? earlier.st_mode & ACCESSPERMS : (is_folder ? ACCESSPERMS : DEFFILEMODE) & ~mask;
    watched_deadline_ns = deadline_ns;
    handle_signals(hold);
    if (create(draft, is_folder))
        return 0;
    error_set_errno(error, "cannot write %s", target);
    release_signals();
    return -1;
}

void draft_close(struct draft *draft, struct error *error)
{
    if (draft->file && (draft->file == stdout ? fflush(stdout) : fclose(draft->file)) != 0)
        error_set_errno(error, "cannot write %s", draft->name);
    if (!*draft->path.text)
        return;
    set_mode(draft);
    if (!error_is_set(error) && rename(draft->path.text, draft->target.text) < 0)
        error_set_errno(error, "cannot write %s", draft->name);
    if (error_is_set(error))
        remove_tree(draft->path.text);
    release_signals();
}
