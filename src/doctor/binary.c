#include "doctor/binary.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/files.h"
#include "util/helper.h"
#include "util/mpi_family.h"
#include "util/text.h"

#define OWN_HEADER ((const ElfW(Ehdr) *)own_loader().dli_fbase)

static Dl_info own_loader(void)
{
    Dl_info loader = {0};
    dladdr(dlsym(RTLD_DEFAULT, "_r_debug"), &loader);
    return loader;
}

static void note_symbol(struct binary *binary, const char *name, bool is_defined)
{
    binary->calls_mpi |= !is_defined && strncasecmp(name, "MPI_", strlen("MPI_")) == 0;
    binary->has_open_mpi_landmark |= is_defined && strcmp(name, OPEN_MPI_LANDMARK) == 0;
    binary->has_mpich_landmark |= is_defined && strcmp(name, MPICH_LANDMARK) == 0;
    binary->defines_mpi |= is_defined && strcmp(name, MPI_LANDMARK) == 0;
    binary->has_mpi_3 |= is_defined && strcmp(name, MPI_3_LANDMARK) == 0;
}

static void read_section(struct binary *binary, Elf *elf, Elf_Scn *section, struct pool *pool)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    GElf_Dyn entry;
    if (!gelf_getshdr(section, &header))
        return;
    if (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB) {
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            note_symbol(binary, name ? name : "", symbol.st_shndx != SHN_UNDEF);
        }
    } else if (header.sh_type == SHT_DYNAMIC) {
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
            binary->needs_libraries |= entry.d_tag == DT_NEEDED;
            if (entry.d_tag == DT_SONAME)
                binary->soname = pool_keep(pool, elf_strptr(elf, header.sh_link, entry.d_un.d_val));
        }
    }
}

static struct binary read_binary(const char *path, struct pool *pool)
{
    struct binary binary = {.path = pool_keep(pool, path), .soname = ""};
    elf_version(EV_CURRENT);
    SCOPED_FILE descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    size_t sections = 0;
    binary.is_elf = elf && gelf_getehdr(elf, &header) && elf_getshdrnum(elf, &sections) == 0 &&
                    sections && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    binary.is_foreign = binary.is_elf && header.e_machine != OWN_HEADER->e_machine;
    for (Elf_Scn *section = NULL; binary.is_elf && (section = elf_nextscn(elf, section));)
        read_section(&binary, elf, section, pool);
    elf_end(elf);
    return binary;
}

/* As ldd does, but with our own loader: the one that the file names could be any program. */
static void ask_loader(const char *path, struct buffer *answer)
{
    struct path real; /* $ORIGIN is the folder of the file itself, not of a link to it. */
    if (realpath(path, real.text) && setenv("LD_TRACE_LOADED_OBJECTS", "1", true) == 0)
        command_ask(WORDS(own_loader().dli_fname, real.text), false, INT64_MAX, answer);
    unsetenv("LD_TRACE_LOADED_OBJECTS");
}

/* "NAME => PATH (ADDRESS)", "PATH (ADDRESS)" or "NAME => not found". */
static void add_library(struct array *binaries, char *line, struct pool *pool)
{
    char *arrow = strstr(line, " => ");
    char *address = strstr(line, " (0x");
    if (address) {
        *address = '\0';
        const char *path = arrow ? arrow + strlen(" => ") : line;
        struct binary library = strchr(path, '/') ? read_binary(path, pool) : (struct binary){0};
        if (library.is_elf)
            array_push(binaries, &library);
    } else if (arrow) {
        *arrow = '\0';
        array_push(binaries, &(struct binary){.path = pool_keep(pool, line), .is_missing = true});
    }
}

void binaries_load(struct array *binaries, const char *path, struct pool *pool)
{
    const struct binary binary = read_binary(path, pool);
    array_push(binaries, &binary);
    if (!binary.needs_libraries || binary.is_foreign)
        return;
    SCOPED(buffer) answer = {0};
    ask_loader(path, &answer);
    char *rest = *buffer_text(&answer) ? (char *)answer.data : NULL;
    for (char *line; (line = strsep(&rest, "\t\n"));)
        add_library(binaries, line, pool);
}

const struct binary *binaries_mpi(const struct array *binaries, const char **family)
{
    bool has_open_mpi_core = false;
    ARRAY_EACH (const struct binary, binary, binaries)
        has_open_mpi_core |= text_starts_with(path_base(binary->path), OPEN_MPI_CORE);
    const struct binary *first = NULL;
    ARRAY_EACH (const struct binary, binary, binaries) {
        if (!binary->defines_mpi)
            continue;
        *family =
            mpi_family_of(&(struct mpi_traits){binary->path, binary->has_open_mpi_landmark,
                                               binary->has_mpich_landmark, has_open_mpi_core});
        if (strcmp(*family, FAMILY_OTHER) != 0)
            return binary;
        first = first ? first : binary;
    }
    return first;
}
