/* Another PMPI tool that stands between the adapter and the application. That is one which finds
 * MPI's functions with dlsym; the adapter gets ahead of any that calls them by name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "trace/schema.h"

void other_tool_find(void);

bool other_tool_holds(uintptr_t address);

/* For a call that the tool made: the return address in the application. Zero if the tool made the
 * call for its own ends. `frames` is working memory. */
uint64_t other_tool_caller(const struct call_record *call, uint64_t return_address,
                           uint64_t *frames, size_t most);
