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
#include "util/launch.h"
#include "util/memory.h"
#include "util/program.h"
#include "util/timing.h"

#define FAREWELL "\nfinished\n"
#define STARTER_STACK_BYTES (64U << 10)

/* glibc's other name for clone, which ThreadSanitizer does not mistake for a fork. */
__typeof__(clone) plain_clone __asm__("__clone");

struct conversation {
    char *const *arguments, *const *environment;
    bool is_quiet; /* Its standard error is thrown away. */
    const struct buffer *question;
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
        sent += (size_t)MAX(count, 0);
    }
    shutdown(socket, SHUT_WR);
    for (uint8_t *room; (room = buffer_reserve(answer, STEP_BYTES));) {
        if (!await(socket, POLLIN, deadline_ns))
            return false;
        ssize_t count = recv(socket, room, STEP_BYTES, MSG_DONTWAIT);
        if (count <= 0 && !is_worth_retrying(count))
            return true;
        answer->size += (size_t)MAX(count, 0);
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

static int start(void *argument)
{
    struct conversation *talk = argument;
    talk->cause = posix_spawn(&talk->helper, talk->arguments[0], &talk->actions, &talk->attributes,
                              talk->arguments, talk->environment);
    return 0;
}

static void follow(struct conversation *talk)
{
    close(talk->sockets[1]);
    talk->sockets[1] = -1;
    talk->is_finished =
        !talk->cause && converse(talk->sockets[0], talk->question, talk->deadline_ns, talk->answer);
    if (!talk->is_finished && !talk->cause && talk->helper > 0)
        kill(talk->helper, SIGKILL);
}

static int see_through(void *argument)
{
    struct conversation *talk = argument;
    start(talk);
    follow(talk);
    if (!talk->cause) {
        kill(talk->helper, SIGKILL);
        waitpid(talk->helper, NULL, 0);
    }
    return 0;
}

/* A process that has called exec always signals its parent when it ends. So the parent is one that
 * has not, and borrows this thread's memory as vfork does. */
static void run_in_starter(int (*function)(void *), int flags, struct conversation *talk)
{
    char *stack = memory_allocate(STARTER_STACK_BYTES, 1);
    if (!stack) {
        talk->cause = ENOMEM;
        return;
    }
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t starter =
        plain_clone(function, stack + STARTER_STACK_BYTES, CLONE_VM | CLONE_VFORK | flags, talk);
    if (starter < 0)
        talk->cause = errno;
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
static int hold(struct conversation *talk, struct error *error)
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, talk->sockets) < 0)
        return error_set_errno(error, "cannot run %s", talk->arguments[0]);
    posix_spawn_file_actions_init(&talk->actions);
    posix_spawn_file_actions_adddup2(&talk->actions, talk->sockets[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&talk->actions, talk->sockets[1], STDOUT_FILENO);
    if (talk->is_quiet)
        posix_spawn_file_actions_addopen(&talk->actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&talk->attributes);
    posix_spawnattr_setsigmask(&talk->attributes, &none);
    posix_spawnattr_setflags(&talk->attributes, POSIX_SPAWN_SETSIGMASK);
    if (adopts_orphans()) {
        run_in_starter(see_through, CLONE_FILES, talk);
    } else {
        run_in_starter(start, 0, talk);
        follow(talk);
    }
    close(talk->sockets[0]);
    if (talk->sockets[1] >= 0)
        close(talk->sockets[1]);
    posix_spawnattr_destroy(&talk->attributes);
    posix_spawn_file_actions_destroy(&talk->actions);
    errno = talk->cause;
    if (talk->cause)
        return error_set_errno(error, "cannot run %s", talk->arguments[0]);
    return talk->is_finished
               ? 0
               : error_set(error, talk->answer->failed ? "out of memory" : "time ran out");
}

/* The environment is left behind: it would preload this library, and DEBUGINFOD_URLS would make
 * libdw wait for a network that compute nodes do not have. */
int helper_ask(const char *name, const struct buffer *question, int64_t deadline_ns,
               struct buffer *answer, struct error *error)
{
    struct path program;
    if (installed_helper(name, &program, error) < 0)
        return -1;
    char *environment[2] = {0};
    for (char **entry = environ; entry && *entry && !*environment; entry++)
        *environment = strncmp(*entry, "LD_LIBRARY_PATH=", 16) == 0 ? *entry : NULL;
    if (hold(&(struct conversation){(char *[]){program.text, NULL}, environment, false, question,
                                    deadline_ns, answer},
             error) < 0)
        return -1;
    return take_farewell(answer) ? 0 : error_set(error, "%s failed", program.text);
}

bool command_ask(const char **words, int64_t deadline_ns, struct buffer *answer)
{
    struct path program;
    if (!*variable("PATH") || !program_find_in(variable("PATH"), words[0], &program))
        return false;
    struct array environment = ARRAY_OF(char *);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", 11) != 0)
            array_push(&environment, entry);
    const char *name = words[0];
    words[0] = program.text;
    const bool answered = array_push(&environment, NULL) &&
                          hold(&(struct conversation){(char **)words, environment.items, true,
                                                      &(struct buffer){0}, deadline_ns, answer},
                               &(struct error){0}) == 0;
    words[0] = name;
    array_free(&environment);
    return answered;
}

int helper_finish(void)
{
    return write_fully(STDOUT_FILENO, FAREWELL, strlen(FAREWELL)) == 0 ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
