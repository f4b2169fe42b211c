#include "util/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/array.h"
#include "util/installed.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/timing.h"

#define END_MARK "\nfinished\n"
#define STARTER_STACK_BYTES (64U << 10)

/* glibc's other name for clone, which ThreadSanitizer does not mistake for a fork. */
__typeof__(clone) plain_clone __asm__("__clone");

struct child {
    char *const *arguments, *const *environment;
    bool is_quiet; /* Its standard error is thrown away. */
    const struct buffer *input;
    int64_t deadline_ns;
    struct buffer *answer;
    int sockets[2];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t helper;
    int cause; /* Of a failure to start. */
    bool is_finished;
};

static bool await(int socket, short event, int64_t deadline_ns)
{
    for (int64_t left_ns; (left_ns = deadline_ns - monotonic_ns()) > 0;) {
        struct pollfd wanted = {.fd = socket, .events = event};
        if (poll(&wanted, 1, (int)(MIN(left_ns, NS_PER_S) / NS_PER_MS) + 1) > 0)
            return true;
    }
    return false;
}

/* The helper reads the whole input before it answers. False if time ran out. */
static bool communicate(int socket, const struct buffer *input, int64_t deadline_ns,
                        struct buffer *answer)
{
    enum {
        STEP_BYTES = 65536
    };
    for (size_t sent = 0; sent < input->size;) {
        if (!await(socket, POLLOUT, deadline_ns))
            return false;
        ssize_t count =
            send(socket, input->data + sent, input->size - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            break;
        sent += (size_t)MAX(count, 0);
    }
    shutdown(socket, SHUT_WR);
    for (uint8_t *room; (room = buffer_reserve(answer, STEP_BYTES));) {
        if (!await(socket, POLLIN, deadline_ns))
            return false;
        ssize_t count = recv(socket, room, STEP_BYTES, MSG_DONTWAIT);
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
            return true;
        answer->size += (size_t)MAX(count, 0);
    }
    return false;
}

static int start(void *argument)
{
    struct child *child = argument;
    child->cause = posix_spawnp(&child->helper, child->arguments[0], &child->actions,
                                &child->attributes, child->arguments, child->environment);
    return 0;
}

static void follow(struct child *child)
{
    close(child->sockets[1]);
    child->sockets[1] = -1;
    child->is_finished = !child->cause && communicate(child->sockets[0], child->input,
                                                      child->deadline_ns, child->answer);
    if (!child->is_finished && !child->cause && child->helper > 0)
        kill(child->helper, SIGKILL);
}

static int start_and_reap(void *argument)
{
    struct child *child = argument;
    start(child);
    follow(child);
    if (!child->cause) {
        kill(child->helper, SIGKILL);
        waitpid(child->helper, NULL, 0);
    }
    return 0;
}

/* A process that has called exec always signals its parent when it ends. So the parent is one that
 * has not, and borrows this thread's memory as vfork does. */
static void run_in_starter(int (*function)(void *), int flags, struct child *child)
{
    char *stack = memory_allocate(STARTER_STACK_BYTES, 1);
    if (!stack) {
        child->cause = ENOMEM;
        return;
    }
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t starter =
        plain_clone(function, stack + STARTER_STACK_BYTES, CLONE_VM | CLONE_VFORK | flags, child);
    if (starter < 0)
        child->cause = errno;
    else
        waitpid(starter, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
}

static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

/* The starter is gone at once, unless the helper would then become this process's child. */
static int run(struct child *child, struct error *error)
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, child->sockets) < 0)
        return error_set_errno(error, "cannot run %s", child->arguments[0]);
    posix_spawn_file_actions_init(&child->actions);
    posix_spawn_file_actions_adddup2(&child->actions, child->sockets[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&child->actions, child->sockets[1], STDOUT_FILENO);
    if (child->is_quiet)
        posix_spawn_file_actions_addopen(&child->actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&child->attributes);
    posix_spawnattr_setsigmask(&child->attributes, &none);
    posix_spawnattr_setflags(&child->attributes, POSIX_SPAWN_SETSIGMASK);
    if (adopts_orphans()) {
        run_in_starter(start_and_reap, CLONE_FILES, child);
    } else {
        run_in_starter(start, 0, child);
        follow(child);
    }
    file_close(&child->sockets[0]);
    file_close(&child->sockets[1]);
    posix_spawnattr_destroy(&child->attributes);
    posix_spawn_file_actions_destroy(&child->actions);
    errno = child->cause;
    if (child->cause)
        return error_set_errno(error, "cannot run %s", child->arguments[0]);
    return child->is_finished
               ? 0
               : error_set(error, child->answer->failed ? "out of memory" : "time ran out");
}

/* The environment is left behind: it would preload this library, and DEBUGINFOD_URLS would make
 * libdw wait for a network that compute nodes do not have. */
int helper_ask(const char *name, const struct buffer *input, int64_t deadline_ns,
               struct buffer *answer, struct error *error)
{
    struct path program;
    if (installed_file(IN_HELPERS, name, &program, error) < 0)
        return -1;
    char *environment[2] = {0};
    for (char **entry = environ; entry && *entry && !*environment; entry++)
        *environment = text_starts_with(*entry, "LD_LIBRARY_PATH=") ? *entry : NULL;
    if (run(&(struct child){(char *[]){program.text, NULL}, environment, false, input, deadline_ns,
                            answer},
            error) < 0)
        return -1;
    const size_t length = strlen(END_MARK);
    if (answer->size < length ||
        memcmp(answer->data + answer->size - length, END_MARK, length) != 0)
        return error_set(error, "%s failed", program.text);
    answer->size -= length;
    return 0;
}

bool command_ask(const char *const *words, bool is_quiet, int64_t deadline_ns,
                 struct buffer *answer)
{
    SCOPED(array) environment = ARRAY_OF(char *);
    for (char **entry = environ; entry && *entry; entry++)
        if (!text_starts_with(*entry, "LD_PRELOAD="))
            array_push(&environment, entry);
    struct child child = {(char *const *)words, NULL,        is_quiet,
                          &(struct buffer){0},  deadline_ns, answer};
    child.environment = array_push(&environment, NULL) ? environment.items : NULL;
    return child.environment && run(&child, &(struct error){0}) == 0;
}

int helper_finish(void)
{
    return write_fully(STDOUT_FILENO, END_MARK, strlen(END_MARK)) == 0 ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
