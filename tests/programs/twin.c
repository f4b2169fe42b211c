/* Built twice, with and without SECOND, into libraries that are loaded at one address in turn. The
 * call in `through` lies at the same place in both, but only the first has a frame pointer there.
 */

#ifdef __x86_64__

#ifdef SECOND
#define FRAME "xor %rbp, %rbp\n"
#else
#define FRAME "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
#endif

__asm__(".text\n .globl through\n .type through, @function\n through:\n .cfi_startproc\n"
        "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n" FRAME "call *%rdi\n"
        "pop %rbp\n .cfi_def_cfa %rsp, 8\n ret\n .cfi_endproc\n .size through, . - through\n");

#else

void through(void (*work)(void))
{
    work();
    __asm__ volatile("");
}

#endif
