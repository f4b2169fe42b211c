#include "analysis/symbol_helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/installed.h"
#include "util/timing.h"

/* The environment is left behind: it would preload this library, and DEBUGINFOD_URLS would make
 * libdw wait for a network that compute nodes do not have. */
static int spawn(char *program, int socket, pid_t *child)
{
    const char *libraries = getenv("LD_LIBRARY_PATH");
    struct buffer variable = {0};
    buffer_format(&variable, "LD_LIBRARY_PATH=%s", libraries ? libraries : "");
    char *environment[] = {libraries ? (char *)variable.data : NULL, NULL};
    char *arguments[] = {program, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    int status = posix_spawn(child, program, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    buffer_free(&variable);
    return status;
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

/* A helper that is stuck in a file system does not even die, and is then left behind. The status
 * is zero too if the application has reaped it. */
static int reap(pid_t child)
{
    int status = 0;
    const int64_t end_ns = monotonic_ns() + NS_PER_S;
    while (waitpid(child, &status, WNOHANG) == 0 && monotonic_ns() < end_ns)
        sleep_ns(100 * NS_PER_US);
    return status;
}

int symbol_helper_ask(const struct buffer *question, int64_t deadline_ns, struct buffer *answer,
                      struct error *error)
{
    struct path program;
    int sockets[2];
    pid_t child = 0;
    if (installed_helper("mpiprof-symbols", &program, error) < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return error_set_errno(error, "cannot run %s", program.text);
    int cause = spawn(program.text, sockets[1], &child);
    close(sockets[1]);
    bool finished = !cause && converse(sockets[0], question, deadline_ns, answer);
    close(sockets[0]);
    errno = cause;
    if (cause)
        return error_set_errno(error, "cannot run %s", program.text);

    if (!finished)
        kill(child, SIGKILL);
    const int status = reap(child);
    if (!finished)
        return error_set(error, "time ran out; `mpiprof merge` has no limit");
    return status ? error_set(error, "%s failed", program.text) : 0;
}
