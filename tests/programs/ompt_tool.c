/* Another OMPT tool, which says how many regions it has seen. */

#include <stdio.h>

#include "../../src/wrappers/openmp/ompt.h"

static int regions;

static void count_region(void)
{
    __atomic_add_fetch(&regions, 1, __ATOMIC_RELAXED);
}

static int initialize(ompt_lookup *lookup, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    ompt_set_callback *set_callback = lookup("ompt_set_callback");
    return set_callback(ompt_callback_parallel_begin, count_region) == ompt_set_always;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
    printf("seen %d\n", regions);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned omp_version, const char *runtime_version)
{
    static ompt_start_tool_result_t tool = {initialize, finalize};
    (void)omp_version, (void)runtime_version;
    return &tool;
}
