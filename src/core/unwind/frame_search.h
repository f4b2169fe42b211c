/* Finds the frame of a function whose rule needs the frame pointer, where that is not known. */
#pragma once

#include "core/unwind/stack_copy.h"

/* The frame pointer of the function that begins at `function` and has this stack pointer. Zero in
 * doubt, and on processors whose system calls' wrappers save it anyway. */
uintptr_t frame_search(struct stack_copy *copy, uintptr_t function, uintptr_t stack);
