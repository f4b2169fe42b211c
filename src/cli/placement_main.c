/* mpiprof-placement: reads a process id on standard input, and writes where that process may run.
 * It is a program apart, so that hwloc stays out of the application. */

#include <hwloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "trace/schema.h"
#include "util/common.h"
#include "util/files.h"
#include "util/helper.h"
#include "util/ranges.h"

/* The objects of one type that the binding touches. Cores go by hwloc's own numbers, because the
 * system's start again in each package. */
static const char *list_objects(hwloc_topology_t topology, hwloc_obj_type_t type,
                                hwloc_const_cpuset_t binding, struct pool *pool)
{
    SCOPED(array) set = RANGES_EMPTY;
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(topology, type, object));) {
        bool own_number = type == HWLOC_OBJ_CORE || object->os_index == HWLOC_UNKNOWN_INDEX;
        unsigned number = own_number ? object->logical_index : object->os_index;
        if (hwloc_bitmap_intersects(object->cpuset, binding))
            ranges_add(&set, number, number);
    }
    SCOPED(buffer) text = {0};
    ranges_format(&set, 0, &text);
    return pool_keep(pool, buffer_text(&text));
}

static void describe(hwloc_topology_t topology, hwloc_const_cpuset_t binding, struct buffer *out)
{
    SCOPED(pool) pool = {0};
    struct placement_record record = {
        .cpus = list_objects(topology, HWLOC_OBJ_PU, binding, &pool),
        .cores = list_objects(topology, HWLOC_OBJ_CORE, binding, &pool),
        .packages = list_objects(topology, HWLOC_OBJ_PACKAGE, binding, &pool),
        .numa_nodes = list_objects(topology, HWLOC_OBJ_NUMANODE, binding, &pool),
    };
    record.unbound = strpbrk(record.cores, ",-") &&
                     hwloc_bitmap_isincluded(hwloc_topology_get_allowed_cpuset(topology), binding);
    record_write(out, &placement_layout, &record);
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

int main(void)
{
    if (isatty(STDIN_FILENO)) {
        complain("this is a helper of mpiprof, and not for use by hand.");
        return EXIT_FAILURE;
    }
    SCOPED(buffer) request = {0};
    SCOPED(buffer) answer = {0};
    hwloc_topology_t topology;
    setenv("HWLOC_PLUGINS_PATH", "", true); /* They are for devices, and slow to load. */
    if (read_to_end(STDIN_FILENO, &request) < 0 || hwloc_topology_init(&topology) < 0)
        return EXIT_FAILURE;
    const pid_t process = (pid_t)strtol(buffer_text(&request), NULL, 10);
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (binding && load(topology) &&
        hwloc_get_proc_cpubind(topology, process, binding, HWLOC_CPUBIND_PROCESS) == 0)
        describe(topology, binding, &answer);
    const int status = write_fully(STDOUT_FILENO, answer.data, answer.size);
    hwloc_bitmap_free(binding);
    hwloc_topology_destroy(topology);
    return status == 0 ? helper_finish() : EXIT_FAILURE;
}
