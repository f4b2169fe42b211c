#include <stdlib.h>
#include <string.h>

#include "analysis/symbols/symbolizer.h"
#include "doctor/checks.h"
#include "util/common.h"
#include "util/files.h"

#define TOPIC "Names"
#define MAX_LISTED 4

enum detail {
    DETAIL_LINES,
    DETAIL_FUNCTIONS,
    DETAIL_EXPORTS,
    DETAILS
};

/* Finds separate debug files too, as the analysis does. */
static enum detail detail_of(const char *path)
{
    Dwfl *session;
    Dwfl_Module *module = symbolizer_open(path, &session);
    Dwarf_Addr bias;
    enum detail detail = DETAIL_EXPORTS;
    if (module && dwfl_module_nextcu(module, NULL, &bias))
        detail = DETAIL_LINES;
    else if (module && dwfl_module_getsymtab_first_global(module) > 2)
        detail = DETAIL_FUNCTIONS; /* A table of exports has next to no local symbols. */
    dwfl_end(session);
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

void check_names(const struct patient *patient, struct diagnosis *diagnosis)
{
    static const char *const findings[DETAILS] = {
        "Debug information gives functions, files and lines for",
        "Functions have names, but no files and lines, in",
        "Only exported functions have names, and others are shown as FILE+OFFSET, in",
    };
    if (patient->is_python) {
        diagnose(diagnosis, GRADE_OK, TOPIC, "Python code needs no debug information.");
        return;
    }
    unsetenv("DEBUGINFOD_URLS");
    struct buffer files[DETAILS] = {0};
    size_t counts[DETAILS] = {0};
    ARRAY_EACH (const struct binary, binary, &patient->binaries) {
        if (!is_of_interest(patient, binary))
            continue;
        const enum detail detail = detail_of(binary->path);
        if (++counts[detail] <= MAX_LISTED)
            buffer_format(&files[detail], "%s%s", counts[detail] > 1 ? ", " : "",
                          path_base(binary->path));
    }
    for (size_t detail = 0; detail < DETAILS; detail++) {
        if (counts[detail] > MAX_LISTED)
            buffer_format(&files[detail], " and %zu more", counts[detail] - MAX_LISTED);
        if (counts[detail])
            diagnose(diagnosis, detail == DETAIL_LINES ? GRADE_OK : GRADE_NOTE, TOPIC, "%s %s.",
                     findings[detail], buffer_text(&files[detail]));
        buffer_free(&files[detail]);
    }
    if (counts[DETAIL_FUNCTIONS] || counts[DETAIL_EXPORTS])
        prescribe("Add -g, which does not slow the code, and do not strip it. For a packaged "
                  "program, install its debug symbols.");
}
