/* Finds where an instruction of x86-64 ends, without knowing what it does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* At least 1, also for bytes that are no instruction. It reads no more than `size` of them. */
size_t x86_length(const uint8_t *code, size_t size);
