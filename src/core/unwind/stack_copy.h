/* Reads another thread's stack through the kernel, two pages at a time. It may be gone at any
 * moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define STACK_COPY_WORDS 1024

/* It is empty while `start` and `end` are equal. */
struct stack_copy {
    uintptr_t start, end;
    uintptr_t words[STACK_COPY_WORDS];
};

/* The address must be aligned. False if nothing can be read there. */
bool stack_copy_read(struct stack_copy *copy, uintptr_t address, uintptr_t *word);
