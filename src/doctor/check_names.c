#include <stdlib.h>
#include <string.h>

#include "analysis/symbols/debug_units.h"
#include "doctor/checks.h"
#include "util/files.h"

#define TOPIC "Names"
#define MAX_LISTED 4

enum detail {
    DETAIL_LINES,
    DETAIL_FUNCTIONS,
    DETAIL_EXPORTS,
    DETAILS
};

/* Finds separate and split debug files too, as the analysis does. Sets `flaw` if there is debug
 * information that cannot be read. */
static enum detail detail_of(const char *path, struct error *flaw)
{
    struct module_file file;
    enum detail detail = DETAIL_EXPORTS;
    if (module_file_open(&file, &(struct wanted_module){.path = path, "", "", ""})) {
        /* A table of exports has next to no local symbols. */
        if (dwfl_module_getsymtab_first_global(file.module) > 2)
            detail = DETAIL_FUNCTIONS;
        struct debug_units units;
        debug_units_open(&units, &file);
        for (Dwarf_Die unit; debug_units_next(&units, &unit) && debug_units_tree(&units, &unit);)
            detail = DETAIL_LINES;
        *flaw = units.flaw;
    }
    module_file_close(&file);
    return detail;
}

/* MPI's own bindings call MPI too. */
static bool is_of_interest(const struct patient *patient, const struct binary *binary)
{
    if (binary == patient->binaries.items)
        return binary->is_elf && !patient->interpreter;
    return binary->calls_mpi && !binary->defines_mpi &&
           strncmp(path_base(binary->path), "libmpi", strlen("libmpi")) != 0;
}

void check_names(const struct patient *patient)
{
    static const char *const findings[DETAILS] = {
        "Debug information gives functions, files and lines for",
        "Functions have names, but no files and lines, in",
        "Only exported functions have names, and others are shown as FILE+OFFSET, in",
    };
    if (patient->is_python) {
        diagnose(GRADE_OK, TOPIC, "Python code needs no debug information.");
        return;
    }
    unsetenv("DEBUGINFOD_URLS");
    struct buffer files[DETAILS] = {0};
    size_t counts[DETAILS] = {0};
    ARRAY_EACH (const struct binary, binary, &patient->binaries) {
        if (!is_of_interest(patient, binary))
            continue;
        struct error flaw = {0};
        const enum detail detail = detail_of(binary->path, &flaw);
        if (error_is_set(&flaw))
            diagnose(GRADE_NOTE, TOPIC, FLAW_FORMAT, path_base(binary->path), flaw.text);
        else if (++counts[detail] <= MAX_LISTED)
            buffer_format(&files[detail], "%s%s", counts[detail] > 1 ? ", " : "",
                          path_base(binary->path));
    }
    for (size_t detail = 0; detail < DETAILS; detail++) {
        if (counts[detail] > MAX_LISTED)
            buffer_format(&files[detail], " and %zu more", counts[detail] - MAX_LISTED);
        if (counts[detail])
            diagnose(detail == DETAIL_LINES ? GRADE_OK : GRADE_NOTE, TOPIC, "%s %s.",
                     findings[detail], buffer_text(&files[detail]));
        buffer_free(&files[detail]);
    }
    if (counts[DETAIL_FUNCTIONS] || counts[DETAIL_EXPORTS])
        prescribe("Add -g, which does not slow the code, and do not strip it. For a packaged "
                  "program, install its debug symbols.");
}
