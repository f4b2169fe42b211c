/* The part of machine.h for x86-64. */
#pragma once

#define FORWARDER_BODY(self, name, choose)                                                         \
    "endbr64\n"                                                                                    \
    "lea " name "(%rip), %r10\n"                                                                   \
    "lea " choose "(%rip), %r11\n"                                                                 \
    "jmp forward_call\n"

HOT uintptr_t interrupted_address(const ucontext_t *context)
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

/* What a signal handler returns to: `mov $15, %rax; syscall`. */
#define SIGNAL_RETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

/* The instruction leaves its return address in rcx. */
static inline bool interrupted_system_call(const ucontext_t *context, uint64_t arguments[2])
{
    const greg_t *registers = context->uc_mcontext.gregs;
    arguments[0] = (uint64_t)registers[REG_RDI];
    arguments[1] = (uint64_t)registers[REG_RSI];
    return registers[REG_RCX] == registers[REG_RIP];
}

#define STACK_REGISTER 7
#define FRAME_REGISTER 6
#define LINK_REGISTER 16 /* It has none. */
#define HAS_FRAME_RECORDS false

#define READ_OWN_FRAME(frame)                                                                      \
    __asm__ volatile("lea 0(%%rip), %0\n mov %%rsp, %1\n mov %%rbp, %2"                            \
                     : "=&r"((frame).address), "=&r"((frame).stack), "=&r"((frame).base))

static inline uintptr_t interrupted_register(const ucontext_t *context, unsigned number)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return (uintptr_t)(number == STACK_REGISTER   ? registers[REG_RSP]
                       : number == FRAME_REGISTER ? registers[REG_RBP]
                                                  : 0);
}

static inline uintptr_t without_signature(uintptr_t return_address)
{
    return return_address;
}

static inline bool relocation_stores_address(uint64_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}
