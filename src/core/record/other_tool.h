/* Another PMPI tool that was loaded ahead of this library, and so stands between it and the
 * application. One that was loaded after it needs no care. */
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
