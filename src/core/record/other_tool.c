#include "core/record/other_tool.h"

#include <dlfcn.h>

#include "core/loader/loaded.h"
#include "core/record/handle_map.h"
#include "core/unwind/unwinder.h"
#include "util/text.h"

/* Enough to get out of any tool's wrapper. */
#define MAX_FRAMES 24

static struct loaded_object tool;

/* For addresses in the tool: the name of the exported function there, or "". */
static struct handle_map names = HANDLE_MAP_OF(const char *);

static void find_tool(void *unused)
{
    (void)unused;
    static const char *const landmarks[] = {"MPI_Init", "MPI_Finalize", "MPI_Send", "MPI_Barrier"};
    LOADED_EACH (object) {
        for (size_t i = 0; i < COUNT_OF(landmarks) && *object->l_name && !tool.end; i++) {
            const uintptr_t function = (uintptr_t)dynamic_address(object, landmarks[i]);
            if (function && !is_own_code(function) && !is_mpi_code(function))
                loaded_find(function, &tool);
        }
    }
}

void other_tool_find(void)
{
    loaded_hold(find_tool, NULL);
}

bool other_tool_holds(uintptr_t address)
{
    return loaded_holds(&tool, address);
}

static const char *function_at(uint64_t address)
{
    const char **known = handle_map_get(&names, address);
    const char *name = known ? __atomic_load_n(known, __ATOMIC_RELAXED) : "";
    if (!name) {
        SHIELD;
        Dl_info info;
        name = dladdr((void *)address, &info) && info.dli_sname ? info.dli_sname : "";
        __atomic_store_n(known, name, __ATOMIC_RELAXED);
    }
    return name;
}

/* A tool may carry out one call by way of others, and those must stay, or messages would be lost.
 */
static bool is_own_business(const struct call_record *call, const char *wrapper)
{
    if (!text_starts_with(wrapper, "MPI_") || strcmp(wrapper, call->name) == 0)
        return false;
    return call->class == CLASS_LOCAL || strcmp(wrapper, "MPI_Finalize") == 0 ||
           text_starts_with(wrapper, "MPI_Init");
}

uint64_t other_tool_caller(const struct call_record *call, uint64_t return_address,
                           uint64_t *frames, size_t most)
{
    size_t depth = unwinder_walk(NULL, frames, MIN(most, MAX_FRAMES));
    size_t outside = 0;
    while (outside < depth && frames[outside] != return_address)
        outside++;
    while (outside < depth && other_tool_holds(frames[outside]))
        outside++;
    if (outside == depth)
        return return_address;
    return is_own_business(call, function_at(frames[outside - 1] - 1)) ? 0 : frames[outside];
}
