/* The part of machine.h for 64-bit Arm. */
#pragma once

#define FORWARDER_BODY(self, name, choose)                                                         \
    "hint 34\n" /* bti c */                                                                        \
    "adrp x9, " name "\n"                                                                          \
    "add x9, x9, :lo12:" name "\n"                                                                 \
    "adrp x10, " choose "\n"                                                                       \
    "add x10, x10, :lo12:" choose "\n"                                                             \
    "b forward_call\n"

HOT uintptr_t interrupted_address(const ucontext_t *context)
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

/* What a signal handler returns to: `mov x8, 139; svc 0`. */
#define SIGNAL_RETURN_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4"

static inline bool interrupted_system_call(const ucontext_t *context, uint64_t arguments[2])
{
    (void)context;
    arguments[0] = arguments[1] = 0;
    return false;
}

#define STACK_REGISTER 31
#define FRAME_REGISTER 29
#define LINK_REGISTER 30
#define HAS_FRAME_RECORDS true /* Of a frame pointer and a return address. */

#define READ_OWN_FRAME(frame)                                                                      \
    __asm__ volatile("mov %2, x29\n mov %1, sp\n adr %0, ."                                        \
                     : "=&r"((frame).address), "=&r"((frame).stack), "=&r"((frame).base)           \
                     :                                                                             \
                     : "x30")

static inline uintptr_t interrupted_register(const ucontext_t *context, unsigned number)
{
    const mcontext_t *state = &context->uc_mcontext;
    return number < STACK_REGISTER ? state->regs[number] : number == STACK_REGISTER ? state->sp : 0;
}

static inline uintptr_t without_signature(uintptr_t return_address)
{
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore. */
    return link;
}

static inline bool relocation_stores_address(uint64_t type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}
