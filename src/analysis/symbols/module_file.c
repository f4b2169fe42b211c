#include "analysis/symbols/module_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/module_identity.h"
#include "util/common.h"
#include "util/text.h"

#define UNREADABLE "the file cannot be read here"
#define REBUILT "the file was rebuilt after the run"

/* With neither a build id nor a debug link, libdw would take any PATH.debug, of whatever build. */
static int find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    const unsigned char *bits;
    GElf_Addr address;
    if (!link && dwfl_module_build_id(module, &bits, &address) <= 0)
        return -1;
    return dwfl_standard_find_debuginfo(module, user_data, name, base, path, link, checksum, found);
}

static bool has_build_id(const struct module_file *file, const char *wanted)
{
    const unsigned char *bits = NULL;
    GElf_Addr address;
    int size = dwfl_module_build_id(file->module, &bits, &address);
    uint64_t stand_in;
    size_t count = 0;
    if (size <= 0 && elf_getphdrnum(file->elf, &count) == 0 && elf64_getphdr(file->elf)) {
        stand_in = layout_fingerprint(elf64_getphdr(file->elf), count * sizeof(Elf64_Phdr));
        bits = (const unsigned char *)&stand_in;
        size = sizeof stand_in;
    }
    SCOPED(buffer) found = {0};
    for (int i = 0; i < size; i++)
        buffer_format(&found, "%02x", bits[i]);
    return !*wanted || strcmp(buffer_text(&found), wanted) == 0;
}

/* A file that is still being written, or whose writer was killed, lacks its section headers. */
static bool is_whole(Elf *elf, const struct stat *status)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) &&
           header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize <=
               (uint64_t)status->st_size;
}

/* libdw is told the module's own path, beside which its debug file may lie. */
static bool report(struct module_file *file, int descriptor)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = find_debug_file,
        .section_address = dwfl_offline_section_address,
    };
    GElf_Addr bias;
    file->session = dwfl_begin(&callbacks);
    if (file->session)
        file->module = dwfl_report_elf(file->session, file->path, file->path, descriptor, 0, true);
    if (!file->module)
        close(descriptor);
    return file->module && dwfl_report_end(file->session, NULL, NULL) == 0 &&
           (file->elf = dwfl_module_getelf(file->module, &bias));
}

/* Returns the reason if it is not the module's file. */
static const char *try_path(struct module_file *file, const char *path, const char *build_id,
                            const char *contents)
{
    struct stat status;
    const char *failure = NULL;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || !report(file, descriptor) || fstat(descriptor, &status) < 0 ||
        !is_whole(file->elf, &status))
        failure = UNREADABLE;
    else if (!has_build_id(file, build_id) ||
             (*contents && contents_fingerprint(descriptor) != strtoull(contents, NULL, 16)))
        failure = REBUILT;
    if (failure)
        module_file_close(file);
    return failure;
}

bool module_file_open(struct module_file *file, const struct wanted_module *wanted)
{
    *file = (struct module_file){wanted->path};
    file->failure = try_path(file, wanted->path, wanted->build_id, wanted->contents);
    file->is_copy = file->failure && !try_path(file, wanted->copy, wanted->build_id, "");
    if (file->is_copy)
        file->failure = NULL;
    return !file->failure;
}

void module_file_close(struct module_file *file)
{
    dwfl_end(file->session);
    *file = (struct module_file){file->path, .failure = file->failure};
}

const char *module_file_section_name(const struct module_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0
                           ? elf_strptr(file->elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}
