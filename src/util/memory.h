/* Allocation that remembers its failures.
 *
 * A caller that gets NULL only has to leave out what it was about to add. Whoever owns the whole
 * job asks memory_ran_out() at its end, and throws away a result that has holes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/common.h"

/* As calloc and realloc, to be released with free. */
void *memory_allocate(size_t count, size_t size) OFFERED(memory_allocate);
void *memory_resize(void *block, size_t size) OFFERED(memory_resize);

/* Records a failure of some other allocator. */
void memory_note_failure(void) OFFERED(memory_note_failure);

/* Whether an allocation has failed on this thread since the last time this was asked. */
bool memory_ran_out(void) OFFERED(memory_ran_out);
