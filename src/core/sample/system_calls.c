#include "core/sample/system_calls.h"

#include <sys/syscall.h>

#include "core/loader/loaded.h"
#include "core/sample/file_names.h"
#include "util/common.h"
#include "util/libraries.h"

/* Since glibc 2.41, a function that can be cancelled makes its call three levels down. */
#define MAX_WRAPPER_FRAMES 4

enum subject {
    NO_FILE,
    DESCRIPTOR, /* In the first argument. */
    PATH,
    PATH_AT, /* In the second. */
};

struct system_call {
    long number;
    const char *function; /* The C library's, where the call's CPU time is of interest. */
    enum kernel_action action;
    enum subject subject;
};

static const struct system_call calls[] = {
    {SYS_read, "read", ACTION_READ, DESCRIPTOR},
    {SYS_read, "__read_nocancel", ACTION_READ, DESCRIPTOR},
    {SYS_pread64, "pread64", ACTION_READ, DESCRIPTOR},
    {SYS_readv, "readv", ACTION_READ, DESCRIPTOR},
    {SYS_preadv, "preadv64", ACTION_READ, DESCRIPTOR},
    {SYS_recvfrom, "recv", ACTION_READ, DESCRIPTOR},
    {SYS_recvfrom, "recvfrom", ACTION_READ, DESCRIPTOR},
    {SYS_recvmsg, "recvmsg", ACTION_READ, DESCRIPTOR},
    {SYS_write, "write", ACTION_WRITE, DESCRIPTOR},
    {SYS_write, "__write_nocancel", ACTION_WRITE, DESCRIPTOR},
    {SYS_pwrite64, "pwrite64", ACTION_WRITE, DESCRIPTOR},
    {SYS_writev, "writev", ACTION_WRITE, DESCRIPTOR},
    {SYS_pwritev, "pwritev64", ACTION_WRITE, DESCRIPTOR},
    {SYS_sendfile, "sendfile64", ACTION_WRITE, DESCRIPTOR},
    {SYS_sendto, "send", ACTION_WRITE, DESCRIPTOR},
    {SYS_sendto, "sendto", ACTION_WRITE, DESCRIPTOR},
    {SYS_sendmsg, "sendmsg", ACTION_WRITE, DESCRIPTOR},
    {SYS_fallocate, "posix_fallocate64", ACTION_WRITE, DESCRIPTOR},
    {SYS_ftruncate, "ftruncate64", ACTION_WRITE, DESCRIPTOR},
    {SYS_fsync, "fsync", ACTION_SYNC, DESCRIPTOR},
    {SYS_fdatasync, "fdatasync", ACTION_SYNC, DESCRIPTOR},
    {SYS_msync, "msync", ACTION_SYNC},
    {SYS_sync, "sync", ACTION_SYNC},
    {SYS_openat, "open64", ACTION_OPEN, PATH_AT},
    {SYS_openat, "openat64", ACTION_OPEN, PATH_AT},
    {SYS_openat, "__open64_nocancel", ACTION_OPEN, PATH_AT},
    /* The descriptor is gone, and may be another file's by now. */
    {SYS_close, "close", ACTION_CLOSE},
    {SYS_close, "__close_nocancel", ACTION_CLOSE},
    {SYS_newfstatat, "fstatat64", ACTION_METADATA, PATH_AT},
    {SYS_fstat, "fstat64", ACTION_METADATA, DESCRIPTOR},
    {SYS_lseek, "lseek64", ACTION_METADATA, DESCRIPTOR},
    {SYS_getdents64, "getdents64", ACTION_METADATA, DESCRIPTOR},
    {SYS_faccessat, "faccessat", ACTION_METADATA, PATH_AT},
    {SYS_mkdirat, "mkdirat", ACTION_METADATA, PATH_AT},
    {SYS_unlinkat, "unlinkat", ACTION_METADATA, PATH_AT},
    {SYS_renameat, "renameat", ACTION_METADATA, PATH_AT},
#ifdef SYS_preadv2
    {SYS_preadv2, "preadv64v2", ACTION_READ, DESCRIPTOR},
    {SYS_pwritev2, "pwritev64v2", ACTION_WRITE, DESCRIPTOR},
#endif
#ifdef SYS_statx
    {SYS_statx, "statx", ACTION_METADATA, PATH_AT},
#endif
    {SYS_flock, NULL, ACTION_LOCK, DESCRIPTOR},
    {SYS_fcntl, NULL, ACTION_LOCK, DESCRIPTOR},
    {SYS_nanosleep, NULL, ACTION_SLEEP},
    {SYS_clock_nanosleep, NULL, ACTION_SLEEP},
    {SYS_ppoll, NULL, ACTION_POLL},
    {SYS_pselect6, NULL, ACTION_POLL},
    {SYS_epoll_pwait, NULL, ACTION_POLL},
    {SYS_wait4, NULL, ACTION_CHILD},
    {SYS_clone, NULL, ACTION_CHILD},
    {SYS_waitid, NULL, ACTION_CHILD},
    {SYS_futex, NULL, ACTION_THREAD},
    {SYS_mmap, "mmap64", ACTION_MAP},
    {SYS_munmap, "munmap", ACTION_MAP},
    {SYS_mremap, "mremap", ACTION_MAP},
    {SYS_madvise, "madvise", ACTION_MAP},
    {SYS_mprotect, "mprotect", ACTION_MAP},
    {SYS_brk, "brk", ACTION_MAP},
#ifdef SYS_open
    {SYS_open, NULL, ACTION_OPEN, PATH},
    {SYS_creat, "creat64", ACTION_OPEN, PATH},
    {SYS_stat, NULL, ACTION_METADATA, PATH},
    {SYS_access, "access", ACTION_METADATA, PATH},
    {SYS_mkdir, "mkdir", ACTION_METADATA, PATH},
    {SYS_unlink, "unlink", ACTION_METADATA, PATH},
    {SYS_rename, "rename", ACTION_METADATA, PATH},
    {SYS_poll, NULL, ACTION_POLL},
    {SYS_select, NULL, ACTION_POLL},
    {SYS_epoll_wait, NULL, ACTION_POLL},
#endif
};

/* Before glibc 2.34, libpthread has some of them too. The program calls those, and stdio libc's. */
static struct extent {
    uintptr_t start, size;
} functions[COUNT_OF(calls)][2];

static void find_functions(void *unused)
{
    (void)unused;
    LOADED_EACH (object) {
        if (!is_c_library(object->l_name))
            continue;
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            const ElfW(Sym) *symbol =
                calls[i].function ? dynamic_symbol(object, calls[i].function) : NULL;
            if (symbol)
                functions[i][functions[i][0].start != 0] =
                    (struct extent){object->l_addr + symbol->st_value, symbol->st_size};
        }
    }
}

void system_calls_prepare(void)
{
    loaded_hold(find_functions, NULL);
}

const struct system_call *system_call_numbered(long number)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

const struct system_call *system_call_at(const uint64_t *frames, size_t depth)
{
    for (size_t frame = 0; frame < MIN(depth, MAX_WRAPPER_FRAMES); frame++)
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            for (size_t copy = 0; copy < COUNT_OF(functions[i]); copy++)
                if (frames[frame] - functions[i][copy].start < functions[i][copy].size)
                    return &calls[i];
    return NULL;
}

void system_call_describe(const struct system_call *call, const uint64_t *arguments, size_t count,
                          struct sample *sample)
{
    const size_t place = call->subject == PATH_AT;
    sample->action = call->action;
    if (call->subject != NO_FILE && place < count)
        sample->file = call->subject == DESCRIPTOR ? file_of_descriptor((int)arguments[place])
                                                   : file_of_path(arguments[place]);
}
