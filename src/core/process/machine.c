#include "core/process/machine.h"

#define ROUTINE(name, body)                                                                        \
    __asm__(".pushsection .text\n"                                                                 \
            ".balign 16\n"                                                                         \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n"                                                                  \
            ".type " #name ", %function\n" #name ":\n"                                             \
            ".cfi_startproc\n" body ".cfi_endproc\n"                                               \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection")

/* forward_call gets the name and the choice from FORWARDER_BODY, in two scratch registers. The
 * argument registers that it saves are the struct forwarded_call. */

#if defined(__x86_64__)

ROUTINE(call_on_stack, "push %rbp\n"
                       ".cfi_def_cfa_offset 16\n"
                       ".cfi_offset %rbp, -16\n"
                       "mov %rsp, %rbp\n"
                       ".cfi_def_cfa_register %rbp\n"
                       "mov %rdi, %rsp\n"
                       "mov %rdx, %rdi\n"
                       "call *%rsi\n"
                       "leave\n"
                       ".cfi_def_cfa %rsp, 8\n"
                       "ret\n");

ROUTINE(forward_call, "push %rbp\n"
                      ".cfi_def_cfa_offset 16\n"
                      ".cfi_offset %rbp, -16\n"
                      "mov %rsp, %rbp\n"
                      ".cfi_def_cfa_register %rbp\n"
                      "push %r9; push %r8; push %rcx; push %rdx; push %rsi; push %rdi\n"
                      "mov %r10, %rdi\n"
                      "mov 8(%rbp), %rsi\n"
                      "mov %rsp, %rdx\n"
                      "call *%r11\n"
                      "pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %r8; pop %r9\n"
                      "pop %rbp\n"
                      ".cfi_def_cfa %rsp, 8\n"
                      "jmp *%rax\n");

#else

ROUTINE(call_on_stack, "stp x29, x30, [sp, -16]!\n"
                       ".cfi_def_cfa_offset 16\n"
                       ".cfi_offset x29, -16\n"
                       ".cfi_offset x30, -8\n"
                       "mov x29, sp\n"
                       ".cfi_def_cfa_register x29\n"
                       "mov sp, x0\n"
                       "mov x0, x2\n"
                       "blr x1\n"
                       "mov sp, x29\n"
                       "ldp x29, x30, [sp], 16\n"
                       ".cfi_def_cfa sp, 0\n"
                       ".cfi_restore x29\n"
                       ".cfi_restore x30\n"
                       "ret\n");

ROUTINE(forward_call, "stp x29, x30, [sp, -64]!\n"
                      ".cfi_def_cfa_offset 64\n"
                      ".cfi_offset x29, -64\n"
                      ".cfi_offset x30, -56\n"
                      "mov x29, sp\n"
                      "stp x0, x1, [sp, 16]\n"
                      "stp x2, x3, [sp, 32]\n"
                      "stp x4, x5, [sp, 48]\n"
                      "mov x0, x9\n"
                      "mov x1, x30\n"
                      "add x2, sp, 16\n"
                      "blr x10\n"
                      "mov x16, x0\n"
                      "ldp x0, x1, [sp, 16]\n"
                      "ldp x2, x3, [sp, 32]\n"
                      "ldp x4, x5, [sp, 48]\n"
                      "ldp x29, x30, [sp], 64\n"
                      ".cfi_def_cfa_offset 0\n"
                      ".cfi_restore x29\n"
                      ".cfi_restore x30\n"
                      "br x16\n");

#endif
