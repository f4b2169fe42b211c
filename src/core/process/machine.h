/* All that depends on the processor, apart from its clock. */
#pragma once

#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* For code that a sanitizer's runtime calls while it starts, before instrumented code can run. */
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

/* Calls the function with the stack pointer at `top`. An unwinder finds its way back. */
void call_on_stack(void *top, void (*function)(void *), void *argument);

/* What a forwarder knows of the call that it is about to pass on. */
struct forwarded_call {
    void *arguments[6];
};

/* Returns the function that is to get the call. */
typedef void *forwarder_choice(const char *name, const void *return_address,
                               const struct forwarded_call *call);

/* FORWARDER(name, choose) exports a function that asks `choose` and jumps on. So the callee finds
 * the caller's own return address, and up to six integer arguments as they were. */
#define FORWARDER(name, choose)                                                                    \
    __asm__(".pushsection .rodata\n"                                                               \
            ".Lname_of_" #name ": .asciz \"" #name "\"\n"                                          \
            ".text\n"                                                                              \
            ".balign 16\n"                                                                         \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", %function\n" #name ":\n"                                             \
            ".cfi_startproc\n" FORWARDER_BODY(".Lname_of_" #name, #choose) ".cfi_endproc\n"        \
                                                                           ".size " #name          \
                                                                           ", . - " #name "\n"     \
                                                                           ".popsection")

/* If a signal came at the first instruction of another one's handler, what that one interrupted. */
static inline const ucontext_t *context_beneath(const ucontext_t *context);

#if defined(__x86_64__)

#define FORWARDER_BODY(name, choose)                                                               \
    "endbr64\n"                                                                                    \
    "lea " name "(%rip), %r10\n"                                                                   \
    "lea " choose "(%rip), %r11\n"                                                                 \
    "jmp forward_call\n"

static inline uintptr_t interrupted_address(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The kernel's frame holds a return address, the context and then the signal's information. */
static inline const ucontext_t *context_beneath(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const bool is_entry = registers[REG_RDX] == registers[REG_RSP] + 8 &&
                          registers[REG_RSI] == registers[REG_RDX] + 304 &&
                          registers[REG_RDI] > 0 && registers[REG_RDI] < NSIG;
    return is_entry ? (const ucontext_t *)registers[REG_RDX] : NULL;
}

static inline bool relocation_stores_address(uint64_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

#elif defined(__aarch64__)

#define FORWARDER_BODY(name, choose)                                                               \
    "hint 34\n" /* bti c */                                                                        \
    "adrp x9, " name "\n"                                                                          \
    "add x9, x9, :lo12:" name "\n"                                                                 \
    "adrp x10, " choose "\n"                                                                       \
    "add x10, x10, :lo12:" choose "\n"                                                             \
    "b forward_call\n"

static inline uintptr_t interrupted_address(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* The kernel's frame holds the signal's information and then the context. Only a handler with
 * SA_SIGINFO is given them, as a profiler's is. */
static inline const ucontext_t *context_beneath(const ucontext_t *context)
{
    const mcontext_t *state = &context->uc_mcontext;
    const bool is_entry = state->regs[0] > 0 && state->regs[0] < NSIG &&
                          state->regs[1] == state->sp &&
                          state->regs[2] == state->sp + sizeof(siginfo_t);
    return is_entry ? (const ucontext_t *)state->regs[2] : NULL;
}

static inline bool relocation_stores_address(uint64_t type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

#else
#error "mpiprof records on x86-64 and 64-bit Arm; elsewhere, configure it --without-mpi"
#endif
