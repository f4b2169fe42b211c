#include "analysis/symbols/instructions.h"

#include <elf.h>
#include <string.h>

#include "analysis/symbols/x86_lengths.h"

/* The lowest bits of a word, as a number with a sign. */
static uint64_t signed_bits(uint64_t word, unsigned bits)
{
    const uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((word & (2 * sign - 1)) ^ sign) - sign;
}

static uint32_t word_at(struct code_bytes code, size_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= code.size)
        memcpy(&word, code.bytes + offset, sizeof word);
    return word;
}

static size_t measure_x86(struct code_bytes code)
{
    return x86_length(code.bytes, code.size);
}

static bool read_x86_branch(struct code_bytes code, struct branch *branch)
{
    /* MPX's bnd, the hints of a conditional jump, and what a linker pads a shorter form with. */
    if (code.size && strchr("\xf2\x2e\x3e\x67", code.bytes[0]) && code.bytes[0])
        code = code_after(code, 1);
    if (code.size < 2)
        return false;
    const uint8_t first = code.bytes[0];
    const uint8_t second = code.bytes[1];
    const bool is_short = first == 0xeb || (first & 0xf0) == 0x70;
    const bool through_slot = first == 0xff && (second == 0x15 || second == 0x25);
    const bool is_conditional = first == 0x0f && (second & 0xf0) == 0x80;
    if (first != 0xe8 && first != 0xe9 && !is_short && !through_slot && !is_conditional)
        return false;
    const size_t opcode_bytes = through_slot || is_conditional ? 2 : 1;
    const size_t size = opcode_bytes + (is_short ? 1 : 4);
    const uint64_t distance =
        is_short ? signed_bits(second, 8) : signed_bits(word_at(code, opcode_bytes), 32);
    *branch = (struct branch){code.address + size, code.address + size + distance, through_slot,
                              first == 0xe8 || (through_slot && second == 0x15)};
    return size <= code.size;
}

/* A jump table may be marked `notrack`, and then stays within its function. */
static bool x86_jumps_by_pointer(struct code_bytes code)
{
    code = code_after(code, code.size && (code.bytes[0] & 0xf0) == 0x40);
    return code.size >= 2 && code.bytes[0] == 0xff && (code.bytes[1] & 0x38) == 0x20;
}

/* The jump may come after endbr64, and mold's `mov $index, %r11d`. */
static uint64_t read_x86_stub(struct code_bytes code)
{
    struct branch branch;
    code = code_after(code, word_at(code, 0) == 0xfa1e0ff3 ? 4 : 0);
    code = code_after(code, (word_at(code, 0) & 0xffff) == 0xbb41 ? 6 : 0);
    return read_x86_branch(code, &branch) && branch.through_slot ? branch.target : 0;
}

/* `lea distance(%rip), %register`, or at a fixed address `mov $address, %register`. */
static uint64_t read_x86_address(struct code_bytes code)
{
    code = code_after(code, code.size && (code.bytes[0] & 0xf0) == 0x40);
    if (code.size >= 6 && code.bytes[0] == 0x8d && (code.bytes[1] & 0xc7) == 0x05)
        return code.address + 6 + signed_bits(word_at(code, 2), 32);
    return code.size >= 5 && (code.bytes[0] & 0xf8) == 0xb8 ? word_at(code, 1) : 0;
}

/* PAUSE. */
static bool x86_spins(struct code_bytes code)
{
    return code.size >= 2 && code.bytes[0] == 0xf3 && code.bytes[1] == 0x90;
}

static size_t measure_arm(struct code_bytes code)
{
    (void)code;
    return 4;
}

/* B and BL. Compilers leave a function by no conditional branch, whose reach is too short. */
static bool read_arm_branch(struct code_bytes code, struct branch *branch)
{
    const uint32_t word = word_at(code, 0);
    *branch = (struct branch){code.address + 4, code.address + 4 * signed_bits(word, 26),
                              .is_call = word >> 31};
    return (word & 0x7c000000) == 0x14000000;
}

/* BR. */
static bool arm_jumps_by_pointer(struct code_bytes code)
{
    return (word_at(code, 0) & 0xfffffc1f) == 0xd61f0000;
}

/* That of an ADR or an ADRP. */
static uint64_t arm_distance(uint32_t word)
{
    return signed_bits((word >> 5) << 2 | (word >> 29 & 3), 21);
}

static uint64_t arm_page(struct code_bytes code)
{
    return ((code.address >> 12) + arm_distance(word_at(code, 0))) << 12;
}

/* `adrp x16, page` and `ldr x17, [x16, offset]`, perhaps after `bti c`. */
static uint64_t read_arm_stub(struct code_bytes code)
{
    code = code_after(code, word_at(code, 0) == 0xd503245f ? 4 : 0);
    const uint32_t page = word_at(code, 0);
    const uint32_t load = word_at(code, 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    return arm_page(code) + (uint64_t)(load >> 10 & 0xfff) * 8;
}

/* ADR, or ADRP and an ADD to its register a little later. */
static uint64_t read_arm_address(struct code_bytes code)
{
    const uint32_t first = word_at(code, 0);
    if ((first & 0x9f000000) == 0x10000000)
        return code.address + arm_distance(first);
    for (size_t at = 4; (first & 0x9f000000) == 0x90000000 && at <= 64; at += 4) {
        const uint32_t word = word_at(code, at);
        if ((word & 0xffc00000) == 0x91000000 && (word >> 5 & 31) == (first & 31))
            return arm_page(code) + (word >> 10 & 0xfff);
    }
    return 0;
}

/* YIELD, WFE and ISB. */
static bool arm_spins(struct code_bytes code)
{
    const uint32_t word = word_at(code, 0);
    return word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf;
}

const struct instruction_set *instruction_set_of(unsigned machine)
{
    static const struct instruction_set x86 = {measure_x86,
                                               read_x86_branch,
                                               x86_jumps_by_pointer,
                                               read_x86_stub,
                                               read_x86_address,
                                               x86_spins,
                                               2,
                                               R_X86_64_JUMP_SLOT,
                                               R_X86_64_GLOB_DAT};
    static const struct instruction_set arm = {measure_arm,
                                               read_arm_branch,
                                               arm_jumps_by_pointer,
                                               read_arm_stub,
                                               read_arm_address,
                                               arm_spins,
                                               4,
                                               R_AARCH64_JUMP_SLOT,
                                               R_AARCH64_GLOB_DAT};
    return machine == EM_X86_64 ? &x86 : machine == EM_AARCH64 ? &arm : NULL;
}
