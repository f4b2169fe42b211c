/* How much memory the process has in use, over time. */
#pragma once

#include <stdbool.h>

/* Writes a record if the amount has changed enough to matter, or in any case. For one thread at a
 * time. */
void memory_use_record(bool in_any_case);
