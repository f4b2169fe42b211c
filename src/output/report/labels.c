#include "output/report/labels.h"

#include <string.h>

#include "output/report/abbreviation.h"

#define CALLED_BY " < "
#define MAX_CALLERS 2

const char *function_label(const json_t *row, struct pool *pool)
{
    const char *name = abbreviated(json_text_at(row, json_at(row, "name") ? "name" : "function"),
                                   WITHOUT_PARAMETERS, pool);
    if (!json_at(row, "line"))
        return name;
    return pool_format(pool, "%s (%s:%.0f)", name, path_base(json_text_at(row, "file")),
                       json_number_at(row, "line"));
}

const char *place_label(const json_t *row, struct pool *pool)
{
    if (!json_at(row, "line"))
        return abbreviated(json_text_at(row, "function"), WITHOUT_NAMESPACES, pool);
    return pool_format(pool, "%s:%.0f", path_base(json_text_at(row, "file")),
                       json_number_at(row, "line"));
}

const char *site_label(const json_t *row, struct pool *pool)
{
    const char *call = json_text_at(row, "call");
    const char *place = place_label(row, pool);
    if (strncmp(call, "MPI_", strlen("MPI_")) == 0)
        call += strlen("MPI_");
    return *place ? pool_format(pool, "%s %s %s", call, json_at(row, "line") ? "at" : "in", place)
                  : call;
}

const char *callers_label(const json_t *row, struct pool *pool)
{
    const char *callers = abbreviated(json_text_at(row, "callers"), WITHOUT_NAMESPACES, pool);
    const char *end = strstr(callers, CALLED_BY);
    for (int shown = 1; end && shown < MAX_CALLERS; shown++)
        end = strstr(end + 1, CALLED_BY);
    return end ? pool_format(pool, "%.*s", (int)(end - callers), callers) : callers;
}
