/* Reads from an object's .eh_frame how to get from one frame to its caller's. It follows only the
 * return address and the frame pointer, and of DWARF expressions only those with which gcc aligns a
 * stack. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Registers go by their DWARF numbers. The CFA is the caller's stack pointer. */
struct frame_rule {
    int32_t cfa_offset;    /* From cfa_register. */
    int32_t return_offset; /* From the CFA; zero if the address is in return_register. */
    int32_t frame_offset;  /* From the CFA; zero if the frame pointer is still the caller's. */
    uint8_t cfa_register, return_register;
    /* The CFA is the word at that offset, and the caller's frame pointer the word at our own. */
    uint16_t is_realigned;
};

enum frame_kind {
    FRAME_UNDESCRIBED, /* Or described in a way that a rule cannot hold. */
    FRAME_OUTERMOST,
    FRAME_DESCRIBED,
};

/* `index` is the .eh_frame_hdr of the loaded object that holds the instruction at `address`. */
enum frame_kind frame_rule_find(const void *index, uintptr_t address, unsigned frame_register,
                                struct frame_rule *rule);

/* Where the function begins, for an address that has a rule. */
uintptr_t frame_function_start(const void *index, uintptr_t address);
