#include "output/report/labels.h"

#include <string.h>

#include "analysis/symbols/stack_pattern.h"
#include "output/common/abbreviation.h"
#include "util/files.h"

#define MAX_CALLERS 2

const char *function_label(const struct code_place *code, struct pool *pool)
{
    const char *name = abbreviated(or_empty(code->function), WITHOUT_PARAMETERS, pool);
    if (code->line == NO_COUNT)
        return name;
    return pool_format(pool, "%s (%s:%jd)", name, path_base(or_empty(code->file)), code->line);
}

const char *place_label(const struct code_place *code, struct pool *pool)
{
    if (code->line == NO_COUNT)
        return abbreviated(or_empty(code->function), WITHOUT_NAMESPACES, pool);
    return pool_format(pool, "%s:%jd", path_base(or_empty(code->file)), code->line);
}

static bool has_no_name(const struct code_place *code)
{
    return code->line == NO_COUNT && strstr(or_empty(code->function), "+0x");
}

/* The user's line says more than a place inside a library. */
static bool goes_by_caller(const struct call_place *site)
{
    return site->called_from.function && (site->library || has_no_name(&site->code));
}

const char *site_words(const struct call_place *site, struct pool *pool)
{
    const char *caller = site->called_from.function ? function_label(&site->called_from, pool) : "";
    const char *place = has_no_name(&site->code) ? "" : place_label(&site->code, pool);
    if (goes_by_caller(site))
        return pool_format(pool, "%s%s under %s", site->library ? " of " : "",
                           or_empty(site->library), caller);
    if (*place && site->called_from.line > 0)
        return pool_format(pool, " (%s), called from %s", place, caller);
    return *place ? pool_format(pool, " (%s)", place) : "";
}

const char *site_label(const struct call_place *site, struct pool *pool)
{
    const char *call = site->call;
    const char *place = place_label(&site->code, pool);
    if (strncmp(call, "MPI_", strlen("MPI_")) == 0)
        call += strlen("MPI_");
    if (goes_by_caller(site))
        return pool_format(pool, "%s under %s", call, place_label(&site->called_from, pool));
    return *place ? pool_format(pool, "%s %s %s", call, site->code.line == NO_COUNT ? "in" : "at",
                                place)
                  : call;
}

const char *callers_label(const char *all_callers, struct pool *pool)
{
    const char *callers = abbreviated(all_callers, WITHOUT_NAMESPACES, pool);
    const char *end = strstr(callers, CALLED_BY);
    for (int shown = 1; end && shown < MAX_CALLERS; shown++)
        end = strstr(end + 1, CALLED_BY);
    return end ? pool_format(pool, "%.*s", (int)(end - callers), callers) : callers;
}
