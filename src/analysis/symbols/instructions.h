/* Recognises calls, jumps and the linker's stubs in the machine code of x86-64 and 64-bit Arm. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The code from an address to the end of its section. */
struct code_bytes {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

struct branch {
    uint64_t end;    /* The address after it. */
    uint64_t target; /* Or, with `through_slot`, the address of a word that holds the target. */
    bool through_slot, is_call;
};

struct instruction_set {
    /* The size of the instruction with which the code begins. At least 1. */
    size_t (*measure)(struct code_bytes code);

    /* Whether it begins with a call or a jump whose target it gives. */
    bool (*read_branch)(struct code_bytes code, struct branch *branch);

    /* Whether it begins with a jump to a computed address, which may lie in another function. */
    bool (*jumps_by_pointer)(struct code_bytes code);

    /* The word through which a stub of the procedure linkage table jumps, or zero. */
    uint64_t (*read_stub)(struct code_bytes code);

    /* The address that it begins to put into a register, or zero. */
    uint64_t (*read_address)(struct code_bytes code);

    /* Whether it begins with an instruction that is made for spin-waiting, and their size. */
    bool (*spins)(struct code_bytes code);
    uint32_t spin_bytes;

    uint32_t call_relocation, address_relocation; /* The two that fill such words. */
};

#define LONGEST_BRANCH_BYTES 6 /* Without prefixes. */

/* For an ELF header's e_machine. NULL for any other processor. */
const struct instruction_set *instruction_set_of(unsigned machine);

static inline struct code_bytes code_after(struct code_bytes code, size_t count)
{
    count = count < code.size ? count : code.size;
    return (struct code_bytes){code.bytes + count, code.size - count, code.address + count};
}
