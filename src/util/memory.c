#include "util/memory.h"

#include <stdlib.h>

static _Thread_local bool failed;

static void *checked(void *block)
{
    if (!block)
        failed = true;
    return block;
}

void *memory_allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *block, size_t size)
{
    return checked(realloc(block, size ? size : 1));
}

void memory_note_failure(void)
{
    failed = true;
}

bool memory_ran_out(void)
{
    bool answer = failed;
    failed = false;
    return answer;
}
