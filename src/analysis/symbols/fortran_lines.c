#include "analysis/symbols/fortran_lines.h"

#include <dwarf.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/files.h"
#include "util/table.h"

#define PROCEDURE_END "^ *(contains|end *(subroutine.*|function.*|program.*)?) *(!.*)?$"

/* What the compiler did say. */
struct known_lines {
    struct table with_code;
    uint64_t before, after; /* The nearest on either side of the address. */
};

bool is_fortran(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static struct known_lines read_lines(Dwarf_Die *unit, uint64_t address, const char *file,
                                     uint64_t first_line)
{
    struct known_lines known = {TABLE_OF(uint64_t, 1)};
    Dwarf_Lines *lines;
    size_t count = 0;
    dwarf_getsrclines(unit, &lines, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        const char *source = dwarf_linesrc(line, NULL, NULL);
        Dwarf_Addr start;
        int number;
        if (!source || strcmp(path_base(source), path_base(file)) != 0 ||
            dwarf_lineno(line, &number) != 0 || dwarf_lineaddr(line, &start) != 0 ||
            (uint64_t)number == first_line)
            continue;
        table_get(&known.with_code, &(uint64_t){(uint64_t)number});
        if (start <= address)
            known.before = (uint64_t)number;
        else if (!known.after)
            known.after = (uint64_t)number;
    }
    return known;
}

/* The lines that make the call, and that the compiler gave no code. */
static struct array find_candidates(FILE *source, uint64_t first_line, const char *call,
                                    const struct known_lines *known)
{
    struct array candidates = ARRAY_OF(uint64_t);
    const int flags = REG_EXTENDED | REG_ICASE | REG_NOSUB;
    regex_t making;
    regex_t ending;
    if (regcomp(&making,
                path_format("^[ \t0-9][^!]*call +%s *[(&]|^call +%s *[(&]", call, call).text,
                flags) != 0)
        return candidates;
    if (regcomp(&ending, PROCEDURE_END, flags) == 0) {
        char *text = NULL;
        size_t capacity = 0;
        for (uint64_t number = 1; getline(&text, &capacity, source) > 0; number++) {
            text[strcspn(text, "\r\n")] = '\0';
            if (number > first_line && regexec(&ending, text, 0, NULL, 0) == 0)
                break;
            if (number > first_line && regexec(&making, text, 0, NULL, 0) == 0 &&
                !table_find(&known->with_code, &number))
                array_push(&candidates, &number);
        }
        free(text);
        regfree(&ending);
    }
    regfree(&making);
    return candidates;
}

uint64_t fortran_call_line(Dwarf_Die *unit, uint64_t address, const char *file, uint64_t first_line,
                           const char *call)
{
    FILE *source = file && *call ? fopen(file, "re") : NULL;
    if (!source)
        return 0;
    struct known_lines known = read_lines(unit, address, file, first_line);
    struct array candidates = find_candidates(source, first_line, call, &known);
    uint64_t found = 0;
    size_t fitting = 0;
    ARRAY_EACH (const uint64_t, line, &candidates) {
        if (candidates.count == 1 || (known.before < *line && *line < known.after)) {
            found = *line;
            fitting++;
        }
    }
    array_free(&candidates);
    table_free(&known.with_code);
    fclose(source);
    return fitting == 1 ? found : 0;
}
