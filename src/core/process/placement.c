#include "core/process/placement.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/record/stream.h"
#include "util/common.h"
#include "util/ranges.h"

/* The objects of one type that the binding touches. Cores go by hwloc's own numbers, because the
 * system's start again in each package. */
static const char *list_objects(hwloc_topology_t topology, hwloc_obj_type_t type,
                                hwloc_const_cpuset_t binding, struct pool *pool)
{
    struct array set = RANGES_EMPTY;
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(topology, type, object));) {
        bool own_number = type == HWLOC_OBJ_CORE || object->os_index == HWLOC_UNKNOWN_INDEX;
        unsigned number = own_number ? object->logical_index : object->os_index;
        if (hwloc_bitmap_intersects(object->cpuset, binding))
            ranges_add(&set, number, number);
    }
    struct buffer text = {0};
    ranges_format(&set, 0, &text);
    const char *list = pool_keep(pool, buffer_text(&text));
    buffer_free(&text);
    array_free(&set);
    return list;
}

static void describe(hwloc_topology_t topology, hwloc_const_cpuset_t binding)
{
    struct pool pool = {0};
    struct placement_record record = {
        .cpus = list_objects(topology, HWLOC_OBJ_PU, binding, &pool),
        .cores = list_objects(topology, HWLOC_OBJ_CORE, binding, &pool),
        .packages = list_objects(topology, HWLOC_OBJ_PACKAGE, binding, &pool),
        .numa_nodes = list_objects(topology, HWLOC_OBJ_NUMANODE, binding, &pool),
    };
    record.unbound = strpbrk(record.cores, ",-") &&
                     hwloc_bitmap_isincluded(hwloc_topology_get_allowed_cpuset(topology), binding);
    stream_put_record(&placement_layout, &record);
    pool_free(&pool);
}

/* Cores that this rank may not use are included, so that all ranks number them alike. hwloc's x86
 * back end is not, because it moves the thread over every core. */
static bool load(hwloc_topology_t topology)
{
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    return hwloc_topology_load(topology) == 0;
}

/* hwloc's plugins are for devices, and would bring X11, OpenCL and libxml2 into the application.
 * Only a variable keeps them out. MPI's threads may be reading the environment, so for a moment a
 * copy stands in for it, which is never freed. */
static int init_without_plugins(hwloc_topology_t *topology)
{
    static char setting[] = "HWLOC_PLUGINS_PATH=";
    static char **copy;
    char **original = environ;
    size_t count = 0;
    while (original && original[count])
        count++;
    if (!original || !(copy = calloc(count + 2, sizeof *copy)))
        return hwloc_topology_init(topology);
    copy[0] = setting;
    memcpy(copy + 1, original, count * sizeof *copy);
    PUBLISH(environ, copy);
    const int status = hwloc_topology_init(topology);
    PUBLISH(environ, original);
    return status;
}

void placement_record(void)
{
    hwloc_topology_t topology;
    if (init_without_plugins(&topology) < 0)
        return;
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (binding && load(topology) &&
        hwloc_get_cpubind(topology, binding, HWLOC_CPUBIND_PROCESS) == 0)
        describe(topology, binding);
    hwloc_bitmap_free(binding);
    hwloc_topology_destroy(topology);
}
