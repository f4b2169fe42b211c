/* A tool for Kokkos, which looks these functions up by name. */

#include <stdbool.h>

#include "bindings/marks/open_ranges.h"
#include "core/process/state.h"

#define MAX_SECTIONS 4096

#define CALLBACK(name, ...)                                                                        \
    EXPORT void kokkosp_##name(__VA_ARGS__);                                                       \
    EXPORT void kokkosp_##name(__VA_ARGS__)

/* The beginning of Kokkos_Tools_ToolSettings. */
struct tool_settings {
    bool requires_global_fencing;
};

static char regions, kernels; /* The owners of two stacks. */

/* The first stands for all that found no room. */
static struct section {
    mpiprof_handle name;
    uint64_t range;
} sections[MAX_SECTIONS];

/* Otherwise Kokkos waits for the device around each kernel, and the program overlaps nothing. */
CALLBACK(request_tool_settings, uint32_t count, struct tool_settings *settings)
{
    if (count)
        settings->requires_global_fencing = false;
}

CALLBACK(push_profile_region, const char *name)
{
    range_push(&regions, mpiprof_region(name));
}

CALLBACK(pop_profile_region, void)
{
    range_pop(&regions);
}

#define KERNEL(pattern)                                                                            \
    CALLBACK(begin_parallel_##pattern, const char *name, uint32_t device, uint64_t *id)            \
    {                                                                                              \
        (void)device;                                                                              \
        *id = 0;                                                                                   \
        range_push(&kernels, mpiprof_region(name));                                                \
    }                                                                                              \
    CALLBACK(end_parallel_##pattern, uint64_t id)                                                  \
    {                                                                                              \
        (void)id;                                                                                  \
        range_pop(&kernels);                                                                       \
    }

KERNEL(for)
KERNEL(reduce)
KERNEL(scan)

CALLBACK(create_profile_section, const char *name, uint32_t *id)
{
    mpiprof_handle region = mpiprof_region(name);
    for (*id = 1; *id < MAX_SECTIONS; ++*id)
        if (__atomic_compare_exchange_n(&sections[*id].name, &(mpiprof_handle){NULL}, region, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return;
    *id = 0;
}

CALLBACK(start_profile_section, uint32_t id)
{
    if (id < MAX_SECTIONS && sections[id].name && !sections[id].range)
        sections[id].range = range_start(sections[id].name);
}

CALLBACK(stop_profile_section, uint32_t id)
{
    if (id < MAX_SECTIONS)
        range_end(__atomic_exchange_n(&sections[id].range, 0, __ATOMIC_RELAXED));
}

CALLBACK(destroy_profile_section, uint32_t id)
{
    kokkosp_stop_profile_section(id);
    if (id < MAX_SECTIONS)
        PUBLISH(sections[id].name, NULL);
}

CALLBACK(profile_event, const char *name)
{
    mpiprof_event(name, NULL);
}
