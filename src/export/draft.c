#include "export/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/common.h"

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

/* A symbolic link stays, and what it points to is replaced. */
static void choose_paths(struct draft *draft, const char *target)
{
    size_t length = strlen(target);
    while (length > 1 && target[length - 1] == '/')
        length--;
    if (!realpath(target, draft->target.text))
        draft->target = path_format("%.*s", (int)length, target);
    int folder_length = (int)(path_base(draft->target.text) - draft->target.text);
    draft->path = path_format("%.*s.mpiprof-draft-XXXXXX", folder_length, draft->target.text);
}

static mode_t usual_mode(mode_t mode)
{
    mode_t mask = umask(0);
    umask(mask);
    return mode & ~mask;
}

/* `earlier` is NULL if nothing has the name yet. */
static bool create(struct draft *draft, bool is_folder, const struct stat *earlier)
{
    mode_t mode = earlier ? earlier->st_mode & ACCESSPERMS
                          : usual_mode(is_folder ? ACCESSPERMS : DEFFILEMODE);
    if (is_folder) {
        if (!mkdtemp(draft->path.text))
            return false;
    } else {
        int descriptor = mkostemp(draft->path.text, O_CLOEXEC);
        if (descriptor < 0)
            return false;
        draft->file = fdopen(descriptor, "w");
        if (!draft->file) {
            close(descriptor);
            unlink(draft->path.text);
            return false;
        }
    }
    chmod(draft->path.text, mode);
    return true;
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
    struct stat earlier;
    bool exists = stat(target, &earlier) == 0;
    if (exists && is_folder && !is_empty_folder(target))
        return error_set(error, "%s exists already; remove it, or name a new folder", target);
    if (!is_folder && (exists ? !S_ISREG(earlier.st_mode) : !*path_base(target))) {
        draft->file = fopen(target, "we");
        return draft->file ? 0 : error_set_errno(error, "cannot write %s", target);
    }
    if (exists ? access(target, W_OK) < 0 : errno != ENOENT)
        return error_set_errno(error, "cannot write %s", target);

    choose_paths(draft, target);
    watched_deadline_ns = deadline_ns;
    handle_signals(hold);
    if (create(draft, is_folder, exists ? &earlier : NULL))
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
    if (!error_is_set(error) && rename(draft->path.text, draft->target.text) < 0)
        error_set_errno(error, "cannot write %s", draft->name);
    if (error_is_set(error))
        remove_tree(draft->path.text);
    release_signals();
}
