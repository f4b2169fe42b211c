#include "wrappers/dispatch/unrecorded.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/process/machine.h"
#include "core/process/state.h"
#include "util/files.h"
#include "util/launch.h"
#include "util/program.h"
#include "util/settings.h"
#include "util/text.h"
#include "wrappers/dispatch/attach.h"
#include "wrappers/dispatch/mpi_library.h"

/* See INIT_PIPE_VARIABLE. */
static struct {
    pid_t process; /* Zero if there is none. */
    int descriptor;
    ino_t inode;
} init_pipe;

/* A copy of standard error, since many programs close that in an exit handler. */
static int errors = -1;
static struct stat errors_status;

static bool is_init_pipe(int result, const struct stat *status)
{
    return result == 0 && S_ISFIFO(status->st_mode) && status->st_ino == init_pipe.inode;
}

/* The program may have closed ours, and given its number to a file of its own. */
static bool has_errors(void)
{
    struct stat now;
    return errors >= 0 && fstat(errors, &now) == 0 && now.st_dev == errors_status.st_dev &&
           now.st_ino == errors_status.st_ino;
}

static void close_errors(void)
{
    if (has_errors())
        close(errors);
    errors = -1;
}

static bool read_variable(void)
{
    char *rest = getenv(INIT_PIPE_VARIABLE);
    if (rest && !init_pipe.process) {
        init_pipe.process = (pid_t)strtol(rest, &rest, 10);
        init_pipe.descriptor = (int)strtol(rest, &rest, 10);
        init_pipe.inode = strtoumax(rest, NULL, 10);
    }
    return init_pipe.process;
}

__attribute__((constructor)) static void start_watching(void)
{
    KEEP_ERRNO;
    struct stat status;
    if (read_variable() && init_pipe.process == getpid() &&
        is_init_pipe(fstat(init_pipe.descriptor, &status), &status) &&
        fstat(STDERR_FILENO, &errors_status) == 0) {
        errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
        pthread_atfork(NULL, NULL, close_errors);
    }
}

/* Launchers, and Python's subprocess, close the descriptors that their children would inherit. */
void unrecorded_note_opening(void)
{
    struct stat status;
    char path[64];
    if (!read_variable())
        return;
    close_errors();
    snprintf(path, sizeof path, "/proc/%d/fd/%d", init_pipe.process, init_pipe.descriptor);
    if (is_init_pipe(fstat(init_pipe.descriptor, &status), &status)) {
        fchmod(init_pipe.descriptor, 0);
        close(init_pipe.descriptor);
    } else if (is_init_pipe(stat(path, &status), &status)) {
        chmod(path, 0);
    }
}

/* Even a stripped MPI has these in its messages. A program that merely uses MPI has only the first.
 */
static bool has_mpi_inside(void)
{
    static const char program[] = "/proc/self/exe";
    return program_mentions(program, "MPI_Init") &&
           (program_mentions(program, "PMPI_Comm_group") ||
            program_mentions(program, "MPI_ERR_BUFFER") || program_mentions(program, "MPIR_Err"));
}

static bool was_opened(const struct link_map *library)
{
    int (*ask)(int *) = dynamic_address(library, "PMPI_Initialized");
    int opened = 0;
    return ask && ask(&opened) == 0 && opened;
}

static const char *serial_advice(void)
{
    if (!*variable(SERIAL_VARIABLE))
        return "For a program without MPI, use `mpiprof run --serial`.";
    return launch_has_other_ranks()
               ? "--serial is for one process, and this launch has several."
               : "--serial passes over shells and utilities; put it directly before the program.";
}

static void explain(void *unused)
{
    (void)unused;
    const char *program = program_invocation_short_name;
    const struct link_map *library = mpi_library_find().object;
    dup2(errors, STDERR_FILENO);
    if (library && was_opened(library)) {
        if (attach_or_explain())
            complain("nothing was recorded: %s opened MPI before its calls could be intercepted, "
                     "as the constructor of a plugin can. Link it with the MPI library itself.",
                     program);
    } else if (!library && has_mpi_inside()) {
        complain("nothing was recorded: %s has MPI linked into it, so its calls cannot be "
                 "intercepted. Link it with the shared MPI library.",
                 program);
    } else {
        complain("nothing was recorded: neither %s nor a program that inherited its "
                 "LD_PRELOAD has called MPI_Init in a shared MPI library. %s",
                 program, serial_advice());
    }
}

static bool is_still_unrecorded(void)
{
    struct stat status;
    return errors >= 0 && init_pipe.process == getpid() && has_errors() &&
           is_init_pipe(fstat(init_pipe.descriptor, &status), &status) &&
           status.st_mode & ACCESSPERMS;
}

/* On a stack of its own, since a signal handler may end the process. */
static void run_aside(void (*function)(void *), void *argument)
{
    static _Alignas(16) char stack[128U << 10];
    static bool is_in_use;
    if (__atomic_exchange_n(&is_in_use, true, __ATOMIC_ACQUIRE))
        return;
    call_on_stack(stack + sizeof stack, function, argument);
    PUBLISH(is_in_use, false);
}

__attribute__((destructor)) void unrecorded_speak(void)
{
    if (!is_still_unrecorded())
        return;
    fchmod(init_pipe.descriptor, 0);
    run_aside(explain, NULL);
}

struct successor {
    const char *name;
    char *const *environment;
};

static bool preloads_us(char *const *environment)
{
    for (; environment && *environment; environment++)
        if (text_starts_with(*environment, "LD_PRELOAD=") && strstr(*environment, "libmpiprof.so"))
            return true;
    return false;
}

/* A script that names mpiprof may yet bring it back. */
static void warn_before_exec(void *argument)
{
    const struct successor *next = argument;
    struct path path;
    if (!program_find(next->name, &path))
        return;
    const char *obstacle = program_obstacle(path.text);
    if (!obstacle && !preloads_us(next->environment) && !program_mentions(path.text, "mpiprof"))
        obstacle = "is started without the LD_PRELOAD that mpiprof set, so it is not profiled. Put "
                   "`mpiprof run` directly before it";
    if (!obstacle)
        return;
    fchmod(init_pipe.descriptor, 0);
    const struct path line = path_format("mpiprof: %s %s.\n", next->name, obstacle);
    write_quietly(errors, line.text, strlen(line.text));
}

/* The program that takes this process's place may never load the library. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXEC(name, parameters, arguments, environment)                                             \
    EXPORT int own_##name parameters __asm__(#name);                                               \
    EXPORT int own_##name parameters                                                               \
    {                                                                                              \
        static void *next;                                                                         \
        if (is_still_unrecorded())                                                                 \
            run_aside(warn_before_exec, &(struct successor){file, environment});                   \
        return ((__typeof__(name) *)next_in_line(&next, #name))arguments;                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
EXEC(execve, (const char *file, char *const *words, char *const *given), (file, words, given), given)
EXEC(execv, (const char *file, char *const *words), (file, words), environ)
EXEC(execvp, (const char *file, char *const *words), (file, words), environ)
// clang-format on
