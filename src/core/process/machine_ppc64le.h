/* The part of machine.h for little-endian POWER. */
#pragma once

/* The callee may have another table of contents, so even a caller in this library must restore its
 * own. That is what a local entry of 1 says. */
#define FORWARDER_BODY(self, name, choose)                                                         \
    ".localentry " self ", 1\n"                                                                    \
    "mflr 0\n"                                                                                     \
    ".cfi_register 65, 0\n"                                                                        \
    "bcl 20, 31, 1f\n"                                                                             \
    "1: mflr 12\n"                                                                                 \
    "mtlr 0\n"                                                                                     \
    ".cfi_restore 65\n"                                                                            \
    "addis 11, 12, (" name " - 1b)@ha\n"                                                           \
    "addi 11, 11, (" name " - 1b)@l\n"                                                             \
    "addis 12, 12, (" choose " - 1b)@ha\n"                                                         \
    "addi 12, 12, (" choose " - 1b)@l\n"                                                           \
    "b forward_call\n"

#define COUNTER_PLACE 32 /* In gp_regs. */
#define LINK_PLACE 36

HOT uintptr_t interrupted_address(const ucontext_t *context)
{
    return context->uc_mcontext.gp_regs[COUNTER_PLACE];
}

/* The kernel's frame begins with the context, and lies above a small frame for the handler. */
static inline const ucontext_t *context_beneath(const ucontext_t *context)
{
    const unsigned long *registers = context->uc_mcontext.gp_regs;
    const bool is_entry = registers[3] > 0 && registers[3] < NSIG && registers[5] == registers[6] &&
                          registers[5] == registers[1] + 128;
    return is_entry ? (const ucontext_t *)registers[5] : NULL;
}

/* What a signal handler returns to: `addi r1, r1, 128; li r0, 172`. */
#define SIGNAL_RETURN_CODE "\x80\x00\x21\x38\xac\x00\x00\x38"

static inline bool interrupted_system_call(const ucontext_t *context, uint64_t arguments[2])
{
    (void)context;
    arguments[0] = arguments[1] = 0;
    return false;
}

#define STACK_REGISTER 1
#define FRAME_REGISTER 31
#define LINK_REGISTER 65
#define HAS_FRAME_RECORDS false

#define READ_OWN_FRAME(frame)                                                                      \
    __asm__ volatile("mr %2, 31\n mr %1, 1\n bcl 20, 31, 1f\n 1: mflr %0"                          \
                     : "=&r"((frame).address), "=&r"((frame).stack), "=&r"((frame).base)           \
                     :                                                                             \
                     : "lr")

static inline uintptr_t interrupted_register(const ucontext_t *context, unsigned number)
{
    const unsigned long *registers = context->uc_mcontext.gp_regs;
    return number < 32 ? registers[number] : number == LINK_REGISTER ? registers[LINK_PLACE] : 0;
}

static inline uintptr_t without_signature(uintptr_t return_address)
{
    return return_address;
}

static inline bool relocation_stores_address(uint64_t type)
{
    return type == R_PPC64_JMP_SLOT || type == R_PPC64_GLOB_DAT || type == R_PPC64_ADDR64;
}
