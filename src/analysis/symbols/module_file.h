/* Opens the very file that the ranks loaded: at its path, or else their copy of it. */
#pragma once

#include <elfutils/libdwfl.h>

#include "analysis/symbols/symbol_records.h"
#include "util/libraries.h"

struct module_file {
    const char *path;
    Dwfl *session;
    Dwfl_Module *module; /* With its separate debug file, if it has one. NULL after a failure. */
    Elf *elf;
    const char *failure;
    bool is_copy; /* The file at `path` has gone or is another. */
};

/* Without a build id in `wanted`, any file at the path will do. Closing is due in either case. */
bool module_file_open(struct module_file *file, const struct wanted_module *wanted);
void module_file_close(struct module_file *file);

/* The name of one of its sections, or "". */
const char *module_file_section_name(const struct module_file *file, const GElf_Shdr *header);
