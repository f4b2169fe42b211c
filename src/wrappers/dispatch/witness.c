#include "wrappers/dispatch/witness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/process/machine.h"
#include "core/process/state.h"
#include "util/files.h"
#include "util/launch.h"
#include "wrappers/dispatch/attach.h"
#include "wrappers/dispatch/mpi_library.h"

static struct {
    pid_t process; /* Zero if there is no witness. */
    int descriptor;
    ino_t inode;
} witness;

/* A copy of standard error, since many programs close that in an exit handler. */
static int errors = -1;
static struct stat errors_status;

static bool is_witness(int result, const struct stat *status)
{
    return result == 0 && S_ISFIFO(status->st_mode) && status->st_ino == witness.inode;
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
    char *rest = getenv(WITNESS_VARIABLE);
    if (rest && !witness.process) {
        witness.process = (pid_t)strtol(rest, &rest, 10);
        witness.descriptor = (int)strtol(rest, &rest, 10);
        witness.inode = strtoumax(rest, NULL, 10);
    }
    return witness.process;
}

__attribute__((constructor)) static void start_watching(void)
{
    const int saved_errno = errno;
    struct stat status;
    if (read_variable() && witness.process == getpid() &&
        is_witness(fstat(witness.descriptor, &status), &status) &&
        fstat(STDERR_FILENO, &errors_status) == 0) {
        errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
        pthread_atfork(NULL, NULL, close_errors);
    }
    errno = saved_errno;
}

/* Launchers, and Python's subprocess, close the descriptors that their children would inherit. */
void witness_note_opening(void)
{
    struct stat status;
    char path[64];
    if (!read_variable())
        return;
    close_errors();
    snprintf(path, sizeof path, "/proc/%d/fd/%d", witness.process, witness.descriptor);
    if (is_witness(fstat(witness.descriptor, &status), &status)) {
        fchmod(witness.descriptor, 0);
        close(witness.descriptor);
    } else if (is_witness(stat(path, &status), &status)) {
        chmod(path, 0);
    }
}

/* Even a stripped MPI has the function's name in its messages. */
static bool program_mentions(const char *text)
{
    struct stat status = {0};
    const int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    fstat(program, &status);
    const size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, program, 0);
    close(program);
    const bool found = bytes != MAP_FAILED && memmem(bytes, size, text, strlen(text));
    munmap(bytes, size);
    return found;
}

static bool was_opened(const struct link_map *library)
{
    const struct dynamic tables = dynamic_of(library);
    int (*ask)(int *) = dynamic_address(&tables, "PMPI_Initialized");
    int opened = 0;
    return ask && ask(&opened) == 0 && opened;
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
                     "from a constructor. Link it with the MPI library itself.",
                     program);
    } else if (!library && program_mentions("MPI_Init")) {
        complain("nothing was recorded: %s has MPI linked into it, so its calls cannot be "
                 "intercepted. Link it with the shared MPI library.",
                 program);
    } else {
        complain("nothing was recorded: neither %s nor a program that it started on this node "
                 "called MPI_Init in a shared MPI library.",
                 program);
    }
}

/* On a stack of its own, since a signal handler may end the process. */
__attribute__((destructor)) static void speak_if_unrecorded(void)
{
    static _Alignas(16) char stack[128U << 10];
    struct stat status;
    if (errors < 0 || witness.process != getpid() || !has_errors() ||
        !is_witness(fstat(witness.descriptor, &status), &status) || !(status.st_mode & ACCESSPERMS))
        return;
    fchmod(witness.descriptor, 0);
    call_on_stack(stack + sizeof stack, explain, NULL);
}

/* Shells end without running destructors. */
#define EXIT(name)                                                                                 \
    EXPORT void name(int status)                                                                   \
    {                                                                                              \
        static void *next;                                                                         \
        speak_if_unrecorded();                                                                     \
        ((void (*)(int))next_in_line(&next, #name))(status);                                       \
        __builtin_unreachable();                                                                   \
    }

EXIT(_exit)
EXIT(_Exit)
