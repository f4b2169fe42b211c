#include "util/adapters.h"

#include <stdlib.h>
#include <string.h>

#include "util/installed.h"
#include "util/mpi_family.h"
#include "util/stamp.h"

/* `about` has four lines: the stamp, and the last three fields of the struct. */
static void add_adapter(struct adapters *adapters, const char *parent, const char *name)
{
    struct pool *pool = &adapters->pool;
    struct adapter adapter = {.folder = pool_format(pool, "%s/%s", parent, name)};
    char about[1024];
    file_read_start(pool_format(pool, "%s/about", adapter.folder), about, sizeof about);
    char *rest = about;
    if (strcmp(strsep(&rest, "\n"), INTERFACE_STAMP) != 0)
        return;
    adapter.family = pool_keep(pool, strsep(&rest, "\n"));
    adapter.description = pool_keep(pool, strsep(&rest, "\n"));
    adapter.libraries = pool_keep(pool, strsep(&rest, "\n"));
    array_push(&adapters->list, &adapter);
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(((const struct adapter *)a)->description,
                      ((const struct adapter *)b)->description);
}

struct adapters adapters_read(void)
{
    struct adapters adapters = {ARRAY_OF(struct adapter)};
    struct path parent;
    if (installed_file(IN_PARTS, "adapters", &parent, &(struct error){0}) < 0)
        return adapters;
    FOLDER_EACH (entry, parent.text)
        if (entry->d_name[0] != '.')
            add_adapter(&adapters, parent.text, entry->d_name);
    array_sort(&adapters.list, by_version);
    return adapters;
}

void adapters_free(struct adapters *adapters)
{
    array_free(&adapters->list);
    pool_free(&adapters->pool);
}

bool adapter_was_built_with(const struct adapter *adapter, const char *library)
{
    struct path real;
    return realpath(library, real.text) &&
           strstr(adapter->libraries, path_format(" %s ", path_base(real.text)).text);
}

const struct adapter *adapters_choose(const struct adapters *adapters, const char *family,
                                      const char *library)
{
    const struct adapter *newest = NULL;
    ARRAY_EACH (const struct adapter, adapter, &adapters->list) {
        if (strcmp(adapter->family, family) != 0)
            continue;
        if (adapter_was_built_with(adapter, library))
            return adapter;
        newest = adapter;
    }
    return strcmp(family, FAMILY_OTHER) == 0 ? NULL : newest;
}

void adapters_describe(const struct adapters *adapters, struct buffer *out)
{
    ARRAY_EACH (const struct adapter, adapter, &adapters->list)
        buffer_format(out, "%s%s", adapter == adapters->list.items ? "" : ", ",
                      adapter->description);
    if (!adapters->list.count)
        buffer_format(out, "none");
}
