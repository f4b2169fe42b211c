/* Offers libmpiprof-marks.so to NVTX and Kokkos, which ask the environment for a tool.
 *
 * It stands in for getenv, and answers only where the user has named no tool. To set the variables
 * would not do: Kokkos ends a program that names another tool later, and its versions differ in the
 * variable that they take in silence. */

#include <stdlib.h>
#include <string.h>

#include "core/loader/loaded.h"
#include "core/process/machine.h"
#include "core/process/state.h"
#include "util/installed.h"
#include "util/settings.h"
#include "util/text.h"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define KOKKOS_VARIABLE "KOKKOS_TOOLS_LIBS"
#define OLD_KOKKOS_VARIABLE "KOKKOS_PROFILE_LIBRARY" /* Before 3.7. Later ones warn of it. */

/* The segment that holds a Kokkos's texts, which tell how it was built. */
struct kokkos {
    uintptr_t asked;
    const void *texts;
    size_t size;
    bool has_own_callbacks;
};

static struct path tool;

EARLY static char *real_value(const char *name)
{
    static void *next;
    return ((__typeof__(getenv) *)next_in_line(&next, "getenv"))(name);
}

static void find_tool(void)
{
    struct settings settings;
    SCOPED(buffer) unsaid = {0};
    settings_read(&settings, &unsaid);
    if (settings.mode == MODE_OFF || !settings.marks ||
        installed_file(IN_PARTS, "libmpiprof-marks.so", &tool, &(struct error){0}) < 0)
        *tool.text = '\0';
}

static void find_texts(void *context, const struct loaded_object *object)
{
    struct kokkos *kokkos = context;
    for (size_t i = 0; i < object->header_count; i++) {
        const ElfW(Phdr) *header = &object->headers[i];
        const uintptr_t start = object->bias + header->p_vaddr;
        if (header->p_type == PT_LOAD && kokkos->asked - start < header->p_filesz) {
            kokkos->texts = (const void *)start;
            kokkos->size = header->p_filesz;
        }
    }
}

/* A program may set callbacks itself, and Kokkos forgets those when it loads a tool. */
static void find_own_callbacks(void *context)
{
    LOADED_EACH (object) {
        REFERENCE_EACH (reference, object)
            ((struct kokkos *)context)->has_own_callbacks |=
                reference.symbol->st_shndx == SHN_UNDEF &&
                text_starts_with(reference.name, "_ZN6Kokkos5Tools12Experimental") &&
                strstr(reference.name, "_callback");
    }
}

/* A sanitizer's memmem would object to the gaps that it puts between texts. */
EARLY static bool says(const struct kokkos *kokkos, const char *text)
{
    const char *last = (const char *)kokkos->texts + kokkos->size - MIN(strlen(text), kokkos->size);
    for (const char *next = kokkos->texts; next < last; next++) {
        size_t same = 0;
        while (text[same] && next[same] == text[same])
            same++;
        if (!text[same])
            return true;
    }
    return false;
}

static bool arguments_name_tool(void)
{
    static const char option[] = "--kokkos-tools-lib";
    SCOPED(buffer) line = {0};
    file_read("/proc/self/cmdline", &line);
    return line.size && memmem(line.data, line.size, option, strlen(option));
}

/* A build that cannot load a tool warns when it is given one, and some others print a line. */
static bool kokkos_takes_tool(const char *name)
{
    if (real_value(KOKKOS_VARIABLE) || real_value(OLD_KOKKOS_VARIABLE) || arguments_name_tool())
        return false;
    struct kokkos kokkos = {(uintptr_t)name};
    loaded_visit(find_texts, &kokkos);
    loaded_hold(find_own_callbacks, &kokkos);
    if (kokkos.has_own_callbacks || !says(&kokkos, "Unable to load KokkosP library") ||
        says(&kokkos, "KokkosP: Library Loaded"))
        return false;
    return strcmp(name, says(&kokkos, KOKKOS_VARIABLE) ? KOKKOS_VARIABLE : OLD_KOKKOS_VARIABLE) ==
           0;
}

static __attribute__((noinline)) char *offer(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    SHIELD;
    pthread_once(&once, find_tool);
    return *tool.text && (strcmp(name, NVTX_VARIABLE) == 0 || kokkos_takes_tool(name)) ? tool.text
                                                                                       : NULL;
}

/* Without the C library, since a sanitizer may be starting. */
EARLY static bool is_same(const char *one, const char *other)
{
    while (*one && *one == *other)
        one++, other++;
    return *one == *other;
}

/* It ends in a jump, so that another library that stands in for getenv still sees who asks. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
EARLY EXPORT char *getenv(const char *name)
{
    const bool asks_for_tool = is_same(name, NVTX_VARIABLE) || is_same(name, KOKKOS_VARIABLE) ||
                               is_same(name, OLD_KOKKOS_VARIABLE);
    return asks_for_tool && !real_value(name) ? offer(name) : real_value(name);
}
