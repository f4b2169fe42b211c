#include "core/unwind/stack_copy.h"

#include "core/loader/loaded.h"

#define SMALLEST_PAGE (STACK_COPY_WORDS * sizeof(uintptr_t) / 2)

bool stack_copy_read(struct stack_copy *copy, uintptr_t address, uintptr_t *word)
{
    if (address < copy->start || address >= copy->end) {
        /* The stack may end with this page. */
        const size_t in_page = SMALLEST_PAGE - address % SMALLEST_PAGE;
        copy->start = copy->end = address;
        if (read_carefully(address, copy->words, in_page + SMALLEST_PAGE))
            copy->end += in_page + SMALLEST_PAGE;
        else if (read_carefully(address, copy->words, in_page))
            copy->end += in_page;
        else
            return false;
    }
    *word = copy->words[(address - copy->start) / sizeof *word];
    return true;
}
