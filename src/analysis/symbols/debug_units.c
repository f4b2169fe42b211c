#include "analysis/symbols/debug_units.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

#include "analysis/symbols/packed_sections.h"
#include "util/files.h"

#define FIRST_TO_READ_PACKAGES "0.191"

static void note_unreadable(struct debug_units *units, const char *what)
{
    error_set(&units->flaw, "elfutils %s cannot read %s", dwfl_version(NULL), what);
}

static void notice_packing(struct debug_units *units)
{
    if (packed_sections_were_skipped())
        note_unreadable(units, "the way its debug information is compressed");
}

static bool has_units(const struct module_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            strcmp(module_file_section_name(file, &header), ".debug_info") == 0)
            return true;
    return false;
}

void debug_units_open(struct debug_units *units, const struct module_file *file)
{
    *units = (struct debug_units){file};
    packed_sections_were_skipped();
    units->dwarf = dwfl_module_getdwarf(file->module, &units->bias);
    notice_packing(units);
    if (!units->dwarf && has_units(file))
        note_unreadable(units, path_format("its debug information (%s)", dwfl_errmsg(-1)).text);
}

bool debug_units_next(struct debug_units *units, Dwarf_Die *unit)
{
    uint8_t type;
    int status = 1;
    while (units->dwarf && (status = dwarf_get_units(units->dwarf, units->current, &units->current,
                                                     NULL, &type, unit, NULL)) == 0)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            return true;
    if (status < 0)
        note_unreadable(units, path_format("its debug information (%s)", dwarf_errmsg(-1)).text);
    return false;
}

static void explain_lost_split(struct debug_units *units, Dwarf_Die *skeleton)
{
    const struct path package = path_format("%s.dwp", units->file->path);
    const char *folder = entry_text(skeleton, DW_AT_comp_dir);
    const char *name = entry_text(skeleton, DW_AT_dwo_name);
    name = name ? name : entry_text(skeleton, DW_AT_GNU_dwo_name);
    name = name ? name : "a .dwo file";
    const bool is_relative = folder && *name != '/';
    notice_packing(units);
    if (access(package.text, F_OK) == 0 &&
        strverscmp(dwfl_version(NULL), FIRST_TO_READ_PACKAGES) < 0)
        note_unreadable(units, "a .dwp file, which takes " FIRST_TO_READ_PACKAGES);
    error_set(&units->flaw, "%s%s%s, which -gsplit-dwarf made, is missing or from another build",
              is_relative ? folder : "", is_relative ? "/" : "", name);
}

bool debug_units_tree(struct debug_units *units, Dwarf_Die *tree)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};
    dwarf_cu_info(units->current, NULL, &type, tree, &split, NULL, NULL, NULL);
    if (type != DW_UT_skeleton)
        return true;
    if (split.addr)
        *tree = split;
    else
        explain_lost_split(units, tree);
    return split.addr != NULL;
}

uint64_t entry_number(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0 ? value : 0;
}

const char *entry_text(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* A split unit counts the files of its skeleton. libdw's dwarf_decl_file aborts on some. */
const char *entry_file(Dwarf_Die *entry, unsigned name, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    uint8_t type;
    Dwarf_Die owner;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) != 0 ||
        dwarf_cu_info(attribute.cu, NULL, &type, &owner, NULL, NULL, NULL, NULL) != 0)
        return NULL;
    if (type != DW_UT_split_compile)
        *unit = owner;
    return unit->addr && dwarf_getsrcfiles(unit, &files, NULL) == 0
               ? dwarf_filesrc(files, index, NULL, NULL)
               : NULL;
}

void entry_visit_all(Dwarf_Die *tree, void (*visit)(void *context, Dwarf_Die *entry), void *context)
{
    SCOPED(array) path = ARRAY_OF(Dwarf_Die);
    Dwarf_Die child;
    if (dwarf_child(tree, &child) == 0)
        array_push(&path, &child);
    while (path.count) {
        Dwarf_Die *entry = array_last(&path);
        visit(context, entry);
        bool has_child = dwarf_child(entry, &child) == 0;
        if (dwarf_siblingof(entry, entry) != 0)
            path.count--;
        if (has_child)
            array_push(&path, &child);
    }
}
