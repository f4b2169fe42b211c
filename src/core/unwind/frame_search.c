#include "core/unwind/frame_search.h"

#ifdef __x86_64__

#include <string.h>

#include "core/loader/loaded.h"

#define MAX_SEARCH_BYTES (256U << 10)
#define FRAME_ALIGNMENT 16
#define MAX_COPY_DISTANCE 128
#define PROLOGUE_BYTES 48
#define CALL_BYTES 7 /* Of the longest. */

static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa};

static uintptr_t displacement_at(const uint8_t *code)
{
    int32_t value;
    memcpy(&value, code, sizeof value);
    return (uintptr_t)(intptr_t)value;
}

/* How far the usual prologue moves the stack pointer below the frame pointer. Alloca moves it
 * further, and so may instructions that the compiler has put later. */
static uintptr_t least_frame_bytes(uintptr_t function)
{
    uint8_t code[PROLOGUE_BYTES];
    if (!read_carefully(function, code, sizeof code))
        return 0;
    const uint8_t *next = memmem(code, sizeof code / 2, "\x48\x89\xe5", 3); /* mov %rsp, %rbp */
    if (!next)
        return 0;
    uintptr_t bytes = 0;
    for (next += 3; next + 9 <= code + sizeof code; bytes += sizeof(uintptr_t)) {
        const bool is_extended = *next == 0x41;
        if ((next[is_extended] & 0xf8) != 0x50) /* push */
            break;
        next += 1 + is_extended;
    }
    if (memcmp(next, "\x48\x83\xec", 3) == 0) /* sub $n, %rsp */
        return bytes + next[3];
    if (memcmp(next, "\x48\x83\xc4\x80", 4) == 0) /* add $-128, %rsp */
        return bytes + 128;
    return bytes + (memcmp(next, "\x48\x81\xec", 3) == 0 ? displacement_at(next + 3) : 0);
}

static uintptr_t pointer_at(uintptr_t address)
{
    uintptr_t pointer;
    return read_carefully(address, &pointer, sizeof pointer) ? pointer : 0;
}

/* Where a stub of the linker leads. Zero for other code. */
static uintptr_t target_of_stub(uintptr_t stub)
{
    uint8_t code[sizeof branch_target + 7];
    if (!read_carefully(stub, code, sizeof code))
        return 0;
    size_t at = memcmp(code, branch_target, sizeof branch_target) == 0 ? sizeof branch_target : 0;
    at += code[at] == 0xf2; /* bnd */
    return code[at] == 0xff && code[at + 1] == 0x25
               ? pointer_at(stub + at + 6 + displacement_at(code + at + 2))
               : 0;
}

enum callee {
    CALLEE_OTHER, /* Or the word is no return address. */
    CALLEE_UNKNOWN,
    CALLEE_SAME,
};

static enum callee callee_before(uintptr_t return_address, uintptr_t function)
{
    uint8_t code[CALL_BYTES];
    if (!loaded_find(return_address, &(struct loaded_object){0}) ||
        !read_carefully(return_address - sizeof code, code, sizeof code))
        return CALLEE_OTHER;
    const uint8_t *end = code + sizeof code;
    const uintptr_t target = return_address + displacement_at(end - 4);
    if ((end[-5] == 0xe8 && (target == function || target_of_stub(target) == function)) ||
        (end[-6] == 0xff && end[-5] == 0x15 && pointer_at(target) == function))
        return CALLEE_SAME;
    for (const uint8_t *start = code; start + 2 <= end; start++)
        if (start[0] == 0xff && (start[1] & 0x38) == 0x10) /* call *operand */
            return CALLEE_UNKNOWN;
    return CALLEE_OTHER;
}

/* A frame's return address follows a call of its function. But so do those that earlier calls have
 * left in its unused variables, so a search is believed only if it finds just one. */
uintptr_t frame_search(struct stack_copy *copy, uintptr_t function, uintptr_t stack)
{
    const uintptr_t least = stack + least_frame_bytes(function);
    uintptr_t word = 0;
    if (least % FRAME_ALIGNMENT == 0 && stack_copy_read(copy, least + sizeof word, &word) &&
        callee_before(word, function) != CALLEE_OTHER)
        return least;
    uintptr_t found = 0;
    for (uintptr_t base = least + -least % FRAME_ALIGNMENT;
         base - least < MAX_SEARCH_BYTES && stack_copy_read(copy, base + sizeof word, &word);
         base += FRAME_ALIGNMENT) {
        /* A function that aligns its stack has a second copy of the address, close by. */
        if ((found && base - found <= MAX_COPY_DISTANCE) ||
            callee_before(word, function) != CALLEE_SAME)
            continue;
        if (found)
            return 0;
        found = base;
    }
    return found;
}

#else

uintptr_t frame_search(struct stack_copy *copy, uintptr_t function, uintptr_t stack)
{
    (void)copy, (void)function, (void)stack;
    return 0;
}

#endif
