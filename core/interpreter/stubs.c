/* The arguments are passed on unseen: the registers, and as many words of the stack as the longest
 * routine has there. No routine takes more than two floating-point arguments. */
#include "core/interpreter/stubs.h"

#define TEXT_OF(value) #value
#define NUMBER(macro) TEXT_OF(macro)

#define BEGIN_FUNCTION(name) \
    ".balign 16\n.globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"
#define END_FUNCTION(name) ".size " name ", . - " name "\n"

/* clang-format off */
#if defined(__x86_64__)
__asm__(".pushsection .text.unlikely.interpreter, \"ax\", @progbits\n"
        BEGIN_FUNCTION("entry_stubs")
        ".cfi_startproc\n"
        ".set .Lentry, 0\n"
        ".rept " NUMBER(ENTRY_STUBS) "\n"
        "    endbr64\n"
        "    mov $.Lentry, %r11d\n"
        "    .byte 0xe9\n" /* a jump of fixed size, which assembles in linear time */
        "    .long .Lroute - . - 4\n"
        "    int3\n"
        "    .set .Lentry, .Lentry + 1\n"
        ".endr\n"
        ".Lroute:\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    sub $160, %rsp\n"
        "    mov %rdi, -8(%rbp); mov %rsi, -16(%rbp); mov %rdx, -24(%rbp); mov %rcx, -32(%rbp)\n"
        "    mov %r8, -40(%rbp); mov %r9, -48(%rbp); mov %rax, -56(%rbp)\n"
        "    movq %xmm0, -64(%rbp); movq %xmm1, -72(%rbp)\n"
        "    mov %r11d, %edi\n"
        "    mov 8(%rbp), %rsi\n"
        "    call stubs_route\n"
        "    mov %rax, %r11\n"
        "    mov %rdx, %r10\n"
        "    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56, 64, 72\n"
        "    mov 16 + \\offset(%rbp), %rax; mov %rax, \\offset(%rsp)\n"
        "    .endr\n"
        "    mov -8(%rbp), %rdi; mov -16(%rbp), %rsi; mov -24(%rbp), %rdx; mov -32(%rbp), %rcx\n"
        "    mov -40(%rbp), %r8; mov -48(%rbp), %r9; mov -56(%rbp), %rax\n"
        "    movq -64(%rbp), %xmm0; movq -72(%rbp), %xmm1\n"
        "    test %r10, %r10\n"
        "    jz 1f\n"
        "    notrack jmp *%r10\n"
        "1:  leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    .cfi_restore %rbp\n"
        "    jmp *%r11\n"
        ".cfi_endproc\n"
        END_FUNCTION("entry_stubs")

        BEGIN_FUNCTION("site_stubs")
        ".cfi_startproc\n"
        ".cfi_def_cfa %rbp, 16\n"
        ".cfi_offset %rbp, -16\n"
        ".rept " NUMBER(SITE_STUBS) "\n"
        "    call *%r11\n"
        "    .byte 0xe9\n"
        "    .long .Lreturn - . - 4\n"
        ".endr\n"
        ".Lreturn:\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    .cfi_restore %rbp\n"
        "    ret\n"
        ".cfi_endproc\n"
        END_FUNCTION("site_stubs")
        ".popsection\n");
#elif defined(__aarch64__)
/* A site stub has no room for a landing pad, so it is entered by `ret`, which needs none. */
__asm__(".pushsection .text.unlikely.interpreter, \"ax\", %progbits\n"
        BEGIN_FUNCTION("entry_stubs")
        ".cfi_startproc\n"
        ".set .Lentry, 0\n"
        ".rept " NUMBER(ENTRY_STUBS) "\n"
        "    hint 34\n" /* bti c */
        "    mov w16, #.Lentry\n"
        "    b .Lroute\n"
        "    nop\n"
        "    .set .Lentry, .Lentry + 1\n"
        ".endr\n"
        ".Lroute:\n"
        "    stp x29, x30, [sp, #-16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    sub sp, sp, #160\n"
        "    stp x0, x1, [x29, #-16]; stp x2, x3, [x29, #-32]\n"
        "    stp x4, x5, [x29, #-48]; stp x6, x7, [x29, #-64]\n"
        "    stp q0, q1, [x29, #-96]\n"
        "    mov w0, w16\n"
        "    mov x1, x30\n"
        "    bl stubs_route\n"
        "    mov x16, x0\n"
        "    mov x17, x1\n"
        "    .irp offset, 0, 16, 32, 48\n"
        "    ldp x0, x1, [x29, #16 + \\offset]; stp x0, x1, [sp, #\\offset]\n"
        "    .endr\n"
        "    ldp x0, x1, [x29, #-16]; ldp x2, x3, [x29, #-32]\n"
        "    ldp x4, x5, [x29, #-48]; ldp x6, x7, [x29, #-64]\n"
        "    ldp q0, q1, [x29, #-96]\n"
        "    cbz x17, 1f\n"
        "    ret x17\n"
        "1:  mov sp, x29\n"
        "    ldp x29, x30, [sp], #16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    br x16\n"
        ".cfi_endproc\n"
        END_FUNCTION("entry_stubs")

        BEGIN_FUNCTION("site_stubs")
        ".cfi_startproc\n"
        ".cfi_def_cfa x29, 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        ".rept " NUMBER(SITE_STUBS) "\n"
        "    blr x16\n"
        "    b .Lreturn\n"
        ".endr\n"
        ".Lreturn:\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], #16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        ".cfi_endproc\n"
        END_FUNCTION("site_stubs")
        ".popsection\n");
#endif
/* clang-format on */
