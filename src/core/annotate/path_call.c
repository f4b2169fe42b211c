#include "core/annotate/path_call.h"

#include "core/process/state.h"

static path_answerer *answer;

void path_call_answer_with(path_answerer *answerer)
{
    answer = answerer;
}

EXPORT int mpiprof_critical_path(struct mpiprof_path_region *regions, int most)
{
    return answer ? answer(regions, most, (uintptr_t)__builtin_return_address(0),
                           (uintptr_t)__builtin_dwarf_cfa())
                  : -1;
}
