/* All that depends on the processor, apart from its clock. */
#pragma once

#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "util/common.h"

/* For code that a sanitizer's runtime calls while it starts, before instrumented code can run. */
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

/* Calls the function with the stack pointer at `top`. An unwinder finds its way back. */
void call_on_stack(void *top, void (*function)(void *), void *argument);

/* Where a function is, with its stack pointer and frame pointer. READ_OWN_FRAME fills one in.
 * Registers go by their DWARF numbers, and interrupted_register gives zero for an unknown one. */
struct machine_frame {
    uintptr_t address, stack, base;
};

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
            ".cfi_startproc\n" FORWARDER_BODY(#name, ".Lname_of_" #name,                           \
                                              #choose) ".cfi_endproc\n"                            \
                                                       ".size " #name ", . - " #name "\n"          \
                                                       ".popsection")

/* If a signal came at the first instruction of another one's handler, what that one interrupted. */
static inline const ucontext_t *context_beneath(const ucontext_t *context);

/* Whether a signal came as the thread returned from a system call, and that call's first two
 * arguments. False on processors that overwrite the first with the result. */
static inline bool interrupted_system_call(const ucontext_t *context, uint64_t arguments[2]);

#if defined(__x86_64__)
#include "core/process/machine_x86_64.h"
#elif defined(__aarch64__)
#include "core/process/machine_aarch64.h"
#elif defined(__powerpc64__) && _CALL_ELF == 2
#include "core/process/machine_ppc64le.h"
#else
#error "mpiprof records on x86-64, 64-bit Arm and ppc64le; elsewhere, configure it --without-mpi"
#endif
