#include "util/helper.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/installed.h"
#include "util/memory.h"
#include "util/timing.h"

#define FAREWELL "\nfinished\n"
#define STARTER_STACK_BYTES (64U << 10)

/* glibc's other name for clone, which ThreadSanitizer does not mistake for a fork. */
__typeof__(clone) plain_clone __asm__("__clone");

struct launch {
    char *arguments[2], *environment[2];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t helper;
    int cause;
};

static int start_and_leave(void *argument)
{
    struct launch *launch = argument;
    launch->cause = posix_spawn(&launch->helper, launch->arguments[0], &launch->actions,
                                &launch->attributes, launch->arguments, launch->environment);
    return 0;
}

/* A process that has called exec always signals its parent when it ends. So the parent is one that
 * has not, borrows this thread's memory as vfork does, and is gone at once. */
static int start_as_orphan(struct launch *launch)
{
    char *stack = memory_allocate(STARTER_STACK_BYTES, 1);
    if (!stack)
        return ENOMEM;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t starter =
        plain_clone(start_and_leave, stack + STARTER_STACK_BYTES, CLONE_VM | CLONE_VFORK, launch);
    const int cause = starter < 0 ? errno : launch->cause;
    if (starter > 0)
        waitpid(starter, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
    return cause;
}

/* The environment is left behind: it would preload this library, and DEBUGINFOD_URLS would make
 * libdw wait for a network that compute nodes do not have. */
static int spawn(char *program, int socket, pid_t *helper)
{
    const char *libraries = getenv("LD_LIBRARY_PATH");
    struct buffer variable = {0};
    buffer_format(&variable, "LD_LIBRARY_PATH=%s", libraries ? libraries : "");
    struct launch launch = {{program}, {libraries ? (char *)variable.data : NULL}};
    posix_spawn_file_actions_init(&launch.actions);
    posix_spawn_file_actions_adddup2(&launch.actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&launch.actions, socket, STDOUT_FILENO);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&launch.attributes);
    posix_spawnattr_setsigmask(&launch.attributes, &none);
    posix_spawnattr_setflags(&launch.attributes, POSIX_SPAWN_SETSIGMASK);
    const int cause = start_as_orphan(&launch);
    *helper = launch.helper;
    posix_spawnattr_destroy(&launch.attributes);
    posix_spawn_file_actions_destroy(&launch.actions);
    buffer_free(&variable);
    return cause;
}

static bool await(int socket, short event, int64_t deadline_ns)
{
    for (int64_t left_ns; (left_ns = deadline_ns - monotonic_ns()) > 0;) {
        struct pollfd wanted = {.fd = socket, .events = event};
        if (poll(&wanted, 1, (int)(LESSER(left_ns, NS_PER_S) / NS_PER_MS) + 1) > 0)
            return true;
    }
    return false;
}

static bool is_worth_retrying(ssize_t count)
{
    return count < 0 && (errno == EINTR || errno == EAGAIN);
}

/* The helper reads the whole question before it answers. False if time ran out. */
static bool converse(int socket, const struct buffer *question, int64_t deadline_ns,
                     struct buffer *answer)
{
    enum {
        STEP_BYTES = 65536
    };
    for (size_t sent = 0; sent < question->size;) {
        if (!await(socket, POLLOUT, deadline_ns))
            return false;
        ssize_t count =
            send(socket, question->data + sent, question->size - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && !is_worth_retrying(count))
            break;
        sent += (size_t)GREATER(count, 0);
    }
    shutdown(socket, SHUT_WR);
    for (uint8_t *room; (room = buffer_reserve(answer, STEP_BYTES));) {
        if (!await(socket, POLLIN, deadline_ns))
            return false;
        ssize_t count = recv(socket, room, STEP_BYTES, MSG_DONTWAIT);
        if (count <= 0 && !is_worth_retrying(count))
            return true;
        answer->size += (size_t)GREATER(count, 0);
    }
    return false;
}

static bool take_farewell(struct buffer *answer)
{
    const size_t length = strlen(FAREWELL);
    if (answer->size < length ||
        memcmp(answer->data + answer->size - length, FAREWELL, length) != 0)
        return false;
    answer->size -= length;
    return true;
}

int helper_ask(const char *name, const struct buffer *question, int64_t deadline_ns,
               struct buffer *answer, struct error *error)
{
    struct path program;
    int sockets[2];
    pid_t helper = 0;
    if (installed_helper(name, &program, error) < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return error_set_errno(error, "cannot run %s", program.text);
    int cause = spawn(program.text, sockets[1], &helper);
    close(sockets[1]);
    bool finished = !cause && converse(sockets[0], question, deadline_ns, answer);
    close(sockets[0]);
    errno = cause;
    if (cause)
        return error_set_errno(error, "cannot run %s", program.text);

    if (finished)
        return take_farewell(answer) ? 0 : error_set(error, "%s failed", program.text);
    if (helper > 0 && !answer->failed)
        kill(helper, SIGKILL);
    return error_set(error, answer->failed ? "out of memory" : "time ran out");
}

int helper_finish(void)
{
    return write_fully(STDOUT_FILENO, FAREWELL, strlen(FAREWELL)) == 0 ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
