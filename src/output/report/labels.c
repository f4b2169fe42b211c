#include "output/report/labels.h"

#include <string.h>

#include "output/common/abbreviation.h"
#include "util/files.h"

#define CALLED_BY " < "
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

const char *site_label(const struct call_place *site, struct pool *pool)
{
    const char *call = site->call;
    const char *place = place_label(&site->code, pool);
    if (strncmp(call, "MPI_", strlen("MPI_")) == 0)
        call += strlen("MPI_");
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
