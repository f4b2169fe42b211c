/* Preloaded behind the profiler, to make trouble for it alone, on the rank that VICTIM names or on
 * all of them.
 *
 * STARVE_AT and STARVE_LASTING fail its allocations. With STALL, it cannot read a stream until a
 * file of that name exists. */

#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../support/famine.h"

static struct range {
    uintptr_t start, end;
} code[16];
static size_t code_count;
static const char *stall;

static bool is_fair_game(const void *caller)
{
    for (size_t i = 0; i < code_count; i++)
        if (code[i].start <= (uintptr_t)caller && (uintptr_t)caller < code[i].end)
            return true;
    return false;
}

static int note_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = object->dlpi_name;
    if (!strstr(name, "/libmpiprof") && !strstr(name, "/libzstd") && !strstr(name, "/libjansson"))
        return 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            code[code_count++] = (struct range){object->dlpi_addr + part->p_vaddr,
                                                object->dlpi_addr + part->p_vaddr + part->p_memsz};
    return 0;
}

__attribute__((constructor)) static void take_aim(void)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    const char *victim = getenv("VICTIM");
    const char *at = getenv("STARVE_AT");
    if (!rank || (victim && strcmp(victim, rank) != 0))
        return;
    stall = getenv("STALL");
    if (!at)
        return;
    backtrace((void *[1]){0}, 1); /* Its first use loads a library. */
    famine.at = strtol(at, NULL, 10);
    famine.lasting = getenv("STARVE_LASTING");
    dl_iterate_phdr(note_code, NULL);
}

__attribute__((destructor)) static void tell(void)
{
    if (famine.paths)
        fprintf(stderr, "paths %ld\n", famine.paths);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    while (stall && strstr(path, ".stream") && !(flags & O_CREAT) && access(stall, F_OK) < 0)
        usleep(10000);
    return openat(AT_FDCWD, path, flags, mode);
}
