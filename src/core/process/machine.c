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

#elif defined(__aarch64__)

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

#else

ROUTINE(call_on_stack, "mflr 0\n"
                       "std 0, 16(1)\n"
                       "stdu 1, -48(1)\n"
                       ".cfi_def_cfa_offset 48\n"
                       "std 31, 40(1)\n"
                       ".cfi_offset 65, 16\n"
                       ".cfi_offset 31, -8\n"
                       "mr 31, 1\n"
                       ".cfi_def_cfa_register 31\n"
                       "stdu 1, -32(3)\n"
                       "mr 1, 3\n"
                       "std 2, 24(1)\n"
                       "mr 3, 5\n"
                       "mr 12, 4\n"
                       "mtctr 12\n"
                       "bctrl\n"
                       "ld 2, 24(1)\n"
                       "addi 1, 31, 48\n"
                       ".cfi_def_cfa 1, 0\n"
                       "ld 31, -8(1)\n"
                       "ld 0, 16(1)\n"
                       "mtlr 0\n"
                       "blr\n");

ROUTINE(forward_call, "std 0, 16(1)\n"
                      "stdu 1, -80(1)\n"
                      ".cfi_def_cfa_offset 80\n"
                      ".cfi_offset 65, 16\n"
                      "std 3, 32(1); std 4, 40(1); std 5, 48(1)\n"
                      "std 6, 56(1); std 7, 64(1); std 8, 72(1)\n"
                      "mr 3, 11\n"
                      "mr 4, 0\n"
                      "addi 5, 1, 32\n"
                      "mtctr 12\n"
                      "bctrl\n"
                      "mr 12, 3\n"
                      "mtctr 12\n"
                      "ld 3, 32(1); ld 4, 40(1); ld 5, 48(1)\n"
                      "ld 6, 56(1); ld 7, 64(1); ld 8, 72(1)\n"
                      "addi 1, 1, 80\n"
                      ".cfi_def_cfa_offset 0\n"
                      "ld 0, 16(1)\n"
                      "mtlr 0\n"
                      "bctr\n");

#endif
